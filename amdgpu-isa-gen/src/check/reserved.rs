//! Names that generated code may not define, because Rust or the runtime already uses them.

pub const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Associated constants of the generated enums, which share a namespace with the variants.
pub const VARIANTS: &str = "ALL";

/// The runtime's own functions in `ops`.
pub const BUILDERS: &str = "dual";

/// The runtime's own methods of `Instruction`. An overlay may use any other name, so this list must never grow.
pub const METHODS: &str = "\
    branch_offset buffer_format encode form halves in_any_form map_registers modifier modifiers new opcode operand \
    operand_count operand_index operand_name operands partner with_branch_offset with_form with_modifier with_operand \
    without_modifier";

/// The runtime's own constants and functions in `operand`.
pub const OPERANDS: &str = "\
    OFF a a_range bits float int literal literal64 named s s_range ttmp ttmp_range v v_list v_range";

/// The runtime's own methods of `Operand`. Like `METHODS`, this list must never grow.
pub const OPERAND_METHODS: &str = "abs any h is_abs is_neg is_sext l neg new register sext value with_value";

/// The methods that every `#[bitfield]` struct has.
pub const BITFIELD_METHODS: &str = "from_bits into_bits new";

/// Names that generated code uses in the modules where the spec also defines types.
pub const TYPES: &str = "Any Clone Copy Debug Default Eq Err File Float From Half Hash NamedRegister None Ok Operand Option \
    Packed PartialEq Piece Register RegisterFile RegisterList Result Some SyntaxId Value";
