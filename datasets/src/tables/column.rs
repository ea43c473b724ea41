//! Rust values as Arrow columns.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray, TimestampMicrosecondArray,
    builder::{ListBuilder, StringBuilder},
};
use jiff::Timestamp;

pub(crate) trait Column: 'static {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef;

    /// Roughly the bytes that the value holds, which bounds a batch.
    fn weight(&self) -> usize {
        8
    }
}

impl<T: Column> Column for Option<T> {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        T::array(values.map(|value| value?.as_ref()))
    }

    fn weight(&self) -> usize {
        self.as_ref().map_or(8, T::weight)
    }
}

impl Column for String {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.collect::<StringArray>())
    }

    fn weight(&self) -> usize {
        self.len() + 24
    }
}

impl Column for Vec<String> {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        let mut lists = ListBuilder::new(StringBuilder::new());
        values.for_each(|list| lists.append_option(list.map(|list| list.iter().map(Some))));
        Arc::new(lists.finish())
    }

    fn weight(&self) -> usize {
        self.iter().map(Column::weight).sum()
    }
}

/// Written without a zone: DuckDB would show a zoned one in the reader's local time.
impl Column for Timestamp {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(|time| Some(time?.as_microsecond())).collect::<TimestampMicrosecondArray>())
    }
}

impl Column for usize {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(|count| i64::try_from(*count?).ok()).collect::<Int64Array>())
    }
}

impl Column for bool {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(Option::<&Self>::copied).collect::<BooleanArray>())
    }
}

impl Column for f64 {
    fn array<'a>(values: impl Iterator<Item = Option<&'a Self>>) -> ArrayRef {
        Arc::new(values.map(Option::<&Self>::copied).collect::<Float64Array>())
    }
}

pub(crate) trait Row: Sized {
    const TABLE: &'static str;
    fn columns(rows: &[Self]) -> Vec<(&'static str, ArrayRef)>;
    fn weight(&self) -> usize;
}

/// Defines the row of each stored table, and `TABLES`, which lists every table with its columns.
macro_rules! tables {
    ($($(#[$doc:meta])* $vis:vis struct $row:ident in $table:literal { $($(#[$note:meta])* $field:ident: $type:ty,)+ })+) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq)]
            $vis struct $row { $($(#[$note])* pub $field: $type,)+ }

            impl Row for $row {
                const TABLE: &'static str = $table;

                fn columns(rows: &[Self]) -> Vec<(&'static str, ArrayRef)> {
                    vec![$((stringify!($field), <$type>::array(rows.iter().map(|row| Some(&row.$field)))),)+]
                }

                fn weight(&self) -> usize {
                    0 $(+ Column::weight(&self.$field))+
                }
            }
        )+

        pub(crate) const TABLES: &[(&str, fn() -> Vec<(&'static str, ArrayRef)>)] =
            &[$(($table, || $row::columns(&[])),)+];
    };
}

pub(crate) use tables;
