//! Builds random instructions, some of them illegal. Each one that encodes must mean what was requested.

mod meaning;
mod request;

use amdgpu_isa::{
    Chip, Feature, Form, Generation, Instruction, Opcode, Target, WaveSize, facts::ValueType, operand::Value,
};
use fastrand::Rng;
use request::Request;

const SEED: u64 = 0x616d_6467;
const REQUESTS_PER_TARGET: usize = 2_000;

fn bytes(target: Target, instruction: &Instruction) -> Option<Vec<u8>> {
    Some(target.encode(instruction).ok()?.bytes().collect())
}

/// The cases that `docs/llvm-differences.md` lists under "Where text loses bits".
fn may_lose_bits(target: Target, decoded: &Instruction) -> bool {
    let form = decoded.form().unwrap();
    let places = target.form_facts(decoded.opcode(), form).unwrap().operands();
    let has_unread_half = decoded.operands().zip(places).any(|(operand, place)| {
        let is_narrow = matches!(place.value_type(), ValueType::B16 | ValueType::F16 | ValueType::Bf16);
        is_narrow && matches!(operand.value(), Value::Literal(0x1_0000..))
    });
    let has_idle_bits = matches!(decoded.opcode(), Opcode::SWaitcnt | Opcode::DsSwizzleB32 | Opcode::BufferWbl2);
    let is_8_bit_conversion = ["_fp8", "_bf8"].iter().any(|end| decoded.opcode().name().ends_with(end));
    let has_unnamed_form = matches!(form, Form::LongOffset | Form::Vopd3) || form == Form::E64 && is_8_bit_conversion;
    has_unread_half || has_idle_bits || has_unnamed_form
}

fn check(target: Target, request: &Request, code: &[u8]) -> Result<(), String> {
    let (decoded, size) = target.decode(code).map_err(|error| format!("it does not decode: {error}"))?;
    if size != code.len() {
        return Err(format!("only {size} bytes decode"));
    }
    meaning::compare(target, request, &decoded)?;

    let operands = decoded.operands().enumerate();
    let rebuilt = operands.fold(decoded, |rebuilt, (index, operand)| rebuilt.with_operand(index, operand));
    if bytes(target, &rebuilt).as_deref() != Some(code) {
        return Err(format!("its decoded operands give {:?}", target.encode(&rebuilt)));
    }
    for instruction in [request.instruction, decoded] {
        let text = target.display(&instruction).to_string();
        let parsed = target.parse(&text).map_err(|error| format!("`{text}` does not parse: {error}"))?;
        // A swizzle's other encoding may have another name.
        let is_same_text = || target.display(&parsed).to_string() == text || parsed.opcode() == Opcode::DsSwizzleB32;
        if bytes(target, &parsed).as_deref() != Some(code) && !(may_lose_bits(target, &decoded) && is_same_text()) {
            return Err(format!("`{text}` gives {:?}", target.encode(&parsed)));
        }
    }
    Ok(())
}

fn check_targets(rng: &mut Rng, targets: Vec<Target>) {
    let (mut legal, mut failures) = (0, Vec::new());
    for &target in &targets {
        let opcodes: Vec<Opcode> = Opcode::ALL.iter().copied().filter(|&opcode| target.supports(opcode)).collect();
        for _ in 0..REQUESTS_PER_TARGET {
            let request = Request::random(rng, target, &opcodes);
            let Some(code) = bytes(target, &request.instruction) else { continue };
            legal += 1;
            let failure = check(target, &request, &code).err();
            failures
                .extend(failure.map(|why| format!("{why}\n    {} {request:?}\n    on {target:?}", hex::encode(code))));
        }
    }
    assert!(
        failures.is_empty(),
        "{} of {legal} fail:\n{}",
        failures.len(),
        failures[..failures.len().min(20)].join("\n")
    );
    assert!(legal > targets.len() * REQUESTS_PER_TARGET / 4, "only {legal} were legal");
}

/// A chip of the generation, in either wave size if it has both.
fn some_target(rng: &mut Rng, generation: Generation) -> Target {
    let chips: Vec<Chip> = Chip::ALL.iter().copied().filter(|chip| chip.generation() == generation).collect();
    let target = Target::new(rng.choice(chips).unwrap());
    target.with_wave_size(WaveSize::Wave64).ok().filter(|_| rng.bool()).unwrap_or(target)
}

#[test]
fn on_chips() {
    let rng = &mut Rng::with_seed(SEED);
    let generations = Generation::ALL.iter().chain(Generation::ALL);
    let targets = generations.map(|&generation| some_target(rng, generation)).collect();
    check_targets(rng, targets);
}

#[test]
fn on_custom_targets() {
    let rng = &mut Rng::with_seed(SEED);
    let mut targets = Vec::new();
    for &generation in Generation::ALL {
        let (chip, features) = (some_target(rng, generation), Feature::ALL.iter().copied());
        targets.push(features.clone().fold(chip, Target::with_feature));
        let toggle =
            |target: Target, it| if target.has(it) { target.without_feature(it) } else { target.with_feature(it) };
        targets.push(features.filter(|_| rng.u8(..3) == 0).fold(chip, toggle));
    }
    check_targets(rng, targets);
}
