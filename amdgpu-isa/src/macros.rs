//! What `const fn` lacks, such as `?` and `for`, and what generated tables have in common.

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

/// Repeats the body for each value, where a loop might be left rolled.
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

/// Gives the ids of a generated table a `get`.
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

/// The optimizer cannot read another crate's `static`, and each codegen unit that indexes a `const`
/// at run time gets a copy of it. So `folded` is for a constant id, and `get` for any other.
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

/// As `table`, for values that a program can also link one by one.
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
