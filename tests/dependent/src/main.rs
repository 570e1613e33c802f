//! Uses what `overlay/` adds. The words are LLVM's for the nearest real instruction, with the
//! overlay's opcode or bit put in.

mod generation;

use amdgpu_isa::{
    Assembler, Encoded, Feature, Instruction, Opcode, Target, encode,
    operand::{s, v},
    ops::{ds_store_b32, v_cbrt_f32, v_sqrt_f32},
    sequence::Options,
};

const DEMO: Target = Target::GFX11DEMO;
const CUBE_ROOT: Encoded = encode!(DEMO, v_cbrt_f32(v(1), v(2)));

fn check(instruction: Instruction, words: &[u32], text: &str) {
    let encoded = DEMO.encode(&instruction).unwrap();
    assert_eq!(encoded.as_words(), words, "{text}");
    let bytes: Vec<u8> = encoded.bytes().collect();
    let (decoded, size) = DEMO.decode(&bytes).unwrap();
    assert_eq!((decoded.opcode(), size), (instruction.opcode(), bytes.len()));
    assert_eq!(DEMO.display(&decoded).to_string(), text);
    assert_eq!(DEMO.encode(&DEMO.parse(text).unwrap()), Ok(encoded));
    assert!(Target::GFX1100.encode(&instruction).is_err(), "gfx1100 encodes {text}");
    assert!(Target::GFX1100.decode(&bytes).is_err(), "gfx1100 decodes {text}");
}

fn check_hazard() {
    let mut asm = Assembler::new(DEMO);
    asm.emit(v_cbrt_f32(v(1), v(2))).unwrap();
    asm.emit(ds_store_b32(v(0), v(1))).unwrap();
    let findings = asm.clone().finish().unwrap().check(&Options::new());
    assert_eq!(findings.iter().map(|finding| finding.rule()).collect::<Vec<_>>(), ["cube_root_result"]);
    asm.mend(&Options::new()).unwrap();
    assert_eq!(asm.finish().unwrap().to_string().lines().nth(1).map(str::trim), Some("s_nop 2"));
}

fn main() {
    assert_eq!("gfx11demo".parse(), Ok(DEMO));
    assert!(DEMO.has(Feature::HasDemoInsts) && DEMO.has(Feature::HasDPP8) && !DEMO.has(Feature::HasVOPD));
    assert!(DEMO.supports(Opcode::VCbrtF32) && !Target::GFX1100.supports(Opcode::VCbrtF32));

    check(v_cbrt_f32(v(1), v(2)), &[0x7e02_fd02], "v_cbrt_f32_e32 v1, v2");
    check(v_cbrt_f32(v(1), s(2).neg()).clamp(), &[0xd5fe_8001, 0x2000_0002], "v_cbrt_f32_e64 v1, -s2 clamp");
    let store = ds_store_b32(v(1), v(2)).offset(4).ordered();
    check(store, &[0xd835_0004, 0x0000_0201], "ds_store_b32 v1, v2 offset:4 ordered");

    check_hazard();
    generation::check();

    let root = DEMO.parse("v_root_f32 v1, v2").unwrap();
    assert_eq!(DEMO.encode(&root), DEMO.encode(&v_sqrt_f32(v(1), v(2))));
    println!("{:08x} {:?}", CUBE_ROOT.as_words()[0], DEMO.chip().aliases());
}
