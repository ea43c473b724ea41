//! Structs as the rows of a table. Columns are named only as fields, so the compiler checks each
//! name.

use arrow_array::ArrayRef;

/// Some or all of the columns of a table.
pub(crate) trait Columns: Sized {
    const TABLE: &'static str;
    const NAMES: &'static [&'static str];

    /// `arrays` are in the order of `NAMES`. An error is the name of a column that cannot be read.
    fn read(arrays: &[ArrayRef], row: usize) -> Result<Self, &'static str>;
}

/// All of the columns of a table.
pub(crate) trait Row: Columns {
    fn arrays(rows: &[Self]) -> Vec<(&'static str, ArrayRef)>;
    fn weight(&self) -> usize;
}

macro_rules! impl_columns {
    ($name:ident in $table:expr; $($field:ident)+) => {
        impl $crate::tables::row::Columns for $name {
            const TABLE: &'static str = $table;
            const NAMES: &'static [&'static str] = &[$(stringify!($field)),+];

            fn read(arrays: &[arrow_array::ArrayRef], row: usize) -> Result<Self, &'static str> {
                let mut arrays = arrays.iter();
                Ok(Self {$(
                    $field: (arrays.next())
                        .and_then(|array| $crate::tables::column::Column::read(&**array, row))
                        .ok_or(stringify!($field))?,
                )+})
            }
        }
    };
}

/// Stores a struct that is defined elsewhere. It does not compile unless it names every field.
macro_rules! impl_row {
    ($name:ident in $table:literal; $($field:ident)+) => {
        $crate::tables::row::impl_columns!($name in $table; $($field)+);

        impl $crate::tables::row::Row for $name {
            fn arrays(rows: &[Self]) -> Vec<(&'static str, arrow_array::ArrayRef)> {
                vec![$((
                    stringify!($field),
                    $crate::tables::column::Column::array(&mut rows.iter().map(|row| Some(&row.$field))),
                )),+]
            }

            fn weight(&self) -> usize {
                0 $(+ $crate::tables::column::Column::weight(&self.$field))+
            }
        }
    };
}

/// Defines structs, each the row of a table.
macro_rules! rows {
    ($($(#[$doc:meta])* struct $name:ident in $table:literal {
        $($(#[$note:meta])* $field:ident: $type:ty,)+
    })+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub(crate) struct $name { $($(#[$note])* pub $field: $type,)+ }

        $crate::tables::row::impl_row!($name in $table; $($field)+);
    )+};
}

/// Defines structs that each read a few columns of a table. A field must have the name and the type
/// of a field of that table's row.
macro_rules! columns {
    ($($vis:vis struct $name:ident of $row:ident { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        $vis struct $name { $(pub $field: $type,)+ }

        $crate::tables::row::impl_columns!($name in <$row as $crate::tables::row::Columns>::TABLE; $($field)+);

        const _: fn($row) -> $name = |row| $name { $($field: row.$field,)+ };
    )+};
}

pub(crate) use {columns, impl_columns, impl_row, rows};
