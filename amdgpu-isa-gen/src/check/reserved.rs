//! Names that generated code may not define, since Rust or the runtime's own code has them.

pub const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Beside the variants of an enum.
pub const VARIANTS: &str = "ALL";

/// In `ops`.
pub const BUILDERS: &str = "build0 build1 build2 build3 build4 build5 build6 dual int";

/// Of `Instruction`.
pub const METHODS: &str = "\
    both_words branch_offset branch_operand buffer_format clear encode encode_out_of_line filling filling_from form \
    halves has_flag immediate in_any_form in_registers index_of is last_opcode list map_registers modifier \
    modifier_bits modifier_owner modifiers new opcode operand operand_count operand_index operand_name operands pair \
    parameter partner read set_modifier set_modifier_bits set_source_modifiers slot_of store store_both \
    store_immediate store_integer store_list store_modifier with_branch_offset with_form with_modifier with_operand \
    without_modifier words_used";

/// In `operand`.
pub const OPERANDS: &str = "\
    OFF a a_range bits float int literal literal64 named s s_range ttmp ttmp_range v v_list v_range";

/// Of `Operand`.
pub const OPERAND_METHODS: &str = "\
    abs any h half is_abs is_neg is_sext l neg new of portable register sext value with_part with_value";

/// Of a `#[bitfield]` struct.
pub const BITFIELD_METHODS: &str = "from_bits into_bits new";

/// Types that generated code refers to where the spec also defines some.
pub const TYPES: &str = "Any Clone Copy Debug Default Eq Err File Float From Half Hash NamedRegister None Ok Operand Option \
    Packed PartialEq Piece Register RegisterFile RegisterList Result Some SyntaxId Value";
