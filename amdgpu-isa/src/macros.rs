//! Macros that replace what `const fn` lacks, such as `?` and `for`, and macros that the generated tables use.

macro_rules! tri {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

macro_rules! some {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return None,
        }
    };
}

macro_rules! require {
    ($condition:expr) => {
        if !$condition {
            return None;
        }
    };
}

/// Loops over references to a slice's items, with their indices if asked, or over `0..count`.
macro_rules! each {
    ($index:ident < $count:expr => $body:block) => {{
        let (mut next, count) = (0, $count);
        while next < count {
            let $index = next;
            next += 1;
            $body
        }
    }};
    ($index:ident, $item:pat in $slice:expr => $body:block) => {{
        let slice = $slice;
        each!($index < slice.len() => {
            let $item = &slice[$index];
            $body
        })
    }};
    ($item:pat in $slice:expr => $body:block) => {
        each!(index, $item in $slice => $body)
    };
}

/// Unrolls a loop by repeating the body for each value, for cases in which the optimizer might not unroll it.
macro_rules! unrolled {
    ($name:ident in [$($value:expr),*] => $body:block) => {{
        $({
            let $name: usize = $value;
            $body
        })*
    }};
}

macro_rules! generated {
    ($($file:literal),*) => {
        $(include!(concat!(env!("OUT_DIR"), "/", $file));)*
    };
}

/// Implements `get` on the id type of a generated table, to look up the id's entry.
macro_rules! table {
    ($id:ident, $type:ty, $all:ident, $count:literal) => {
        impl $id {
            #[inline(always)]
            pub(crate) const fn get(self) -> &'static $type {
                &$all[self as usize]
            }
        }
    };
}

/// Like `table`, but also implements `folded`, which reads a `const` where `get` reads a `static`. Use `folded` for a
/// constant id, because the optimizer cannot read another crate's `static`. Use `get` for any other id, because each
/// codegen unit that indexes a `const` at run time gets its own copy.
macro_rules! foldable_table {
    ($id:ident, $type:ty, $all:ident, $count:literal) => {
        impl $id {
            #[inline(always)]
            pub(crate) const fn get(self) -> &'static $type {
                static STORED: [$type; $count] = *$all;
                &STORED[self as usize]
            }

            #[inline(always)]
            pub(crate) const fn folded(self) -> &'static $type {
                &$all[self as usize]
            }
        }
    };
}

/// Like `table`, for a table of references. A program can then link one entry without the whole table.
macro_rules! table_of_references {
    ($id:ident, $type:ty, $all:ident, $count:literal) => {
        impl $id {
            #[inline(always)]
            pub(crate) const fn get(self) -> &'static $type {
                $all[self as usize]
            }
        }
    };
}

/// Encodes an instruction at compile time. An illegal one is a compile error that says why.
///
/// ```
/// use amdgpu_isa::{Encoded, Target, encode, operand::{s, v}, ops::v_add_f32};
///
/// const ADD: Encoded = encode!(Target::GFX1100, v_add_f32(v(0), s(1), v(2)));
/// assert_eq!(ADD.as_words(), [0x0600_0401]);
/// ```
#[macro_export]
macro_rules! encode {
    ($target:expr, $instruction:expr $(,)?) => {{
        // An item, unlike an inline `const` block, is evaluated by `cargo check`.
        const __ENCODED: $crate::Encoded = $crate::__expect_legal($crate::Instruction::encode(&$instruction, $target));
        __ENCODED
    }};
}
