//! Rust values as Arrow columns, and back.

use std::{ops::Deref, sync::Arc};

use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray,
    TimestampMicrosecondArray,
    builder::{ListBuilder, StringBuilder},
    cast::AsArray,
    types::{Float64Type, Int64Type, TimestampMicrosecondType},
};
use jiff::Timestamp;
use toolsweep_model::{AlertState, Category, ChangeKind, Severity, Status, TargetId, Verdict};

/// Not generic, so that each type's code is compiled once and not once for each field.
type Values<'a, 'b, T> = &'b mut dyn Iterator<Item = Option<&'a T>>;

pub(crate) trait Column: Sized + 'static {
    fn array(values: Values<Self>) -> ArrayRef;

    /// `None` where the array has another type. The cell is not null.
    fn value(array: &dyn Array, row: usize) -> Option<Self>;

    /// `None` where the cell is not a value of this type.
    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        array.is_valid(row).then(|| Self::value(array, row))?
    }

    /// Roughly the bytes that the value holds, which bounds a batch.
    fn weight(&self) -> usize {
        8
    }
}

impl<T: Column> Column for Option<T> {
    fn array(values: Values<Self>) -> ArrayRef {
        T::array(&mut values.map(|value| value?.as_ref()))
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        T::value(array, row).map(Some)
    }

    fn read(array: &dyn Array, row: usize) -> Option<Self> {
        if array.is_null(row) {
            Some(None)
        } else {
            Self::value(array, row)
        }
    }

    fn weight(&self) -> usize {
        self.as_ref().map_or(8, T::weight)
    }
}

macro_rules! text_columns {
    ($($type:ty),+) => {$(
        impl Column for $type {
            fn array(values: Values<Self>) -> ArrayRef {
                Arc::new(values.map(|value| Some(value?.as_str())).collect::<StringArray>())
            }

            fn value(array: &dyn Array, row: usize) -> Option<Self> {
                array.as_string_opt::<i32>()?.value(row).parse().ok()
            }

            fn weight(&self) -> usize {
                self.as_str().len() + 24
            }
        }
    )+};
}

text_columns!(
    String, TargetId, Status, Severity, Category, ChangeKind, AlertState, Verdict
);

impl<T: Column + Deref<Target = str>> Column for Vec<T> {
    fn array(values: Values<Self>) -> ArrayRef {
        let mut lists = ListBuilder::new(StringBuilder::new());
        values.for_each(|list| {
            lists.append_option(list.map(|list| list.iter().map(|text| Some(&**text))))
        });
        Arc::new(lists.finish())
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        let list = array.as_list_opt::<i32>()?.value(row);
        (0..list.len()).map(|at| T::read(&list, at)).collect()
    }

    fn weight(&self) -> usize {
        self.iter().map(Column::weight).sum()
    }
}

/// Written without a zone: DuckDB would show a zoned one in the reader's local time.
impl Column for Timestamp {
    fn array(values: Values<Self>) -> ArrayRef {
        Arc::new(
            values
                .map(|time| Some(time?.as_microsecond()))
                .collect::<TimestampMicrosecondArray>(),
        )
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        Self::from_microsecond(
            array
                .as_primitive_opt::<TimestampMicrosecondType>()?
                .value(row),
        )
        .ok()
    }
}

impl Column for usize {
    fn array(values: Values<Self>) -> ArrayRef {
        Arc::new(
            values
                .map(|count| i64::try_from(*count?).ok())
                .collect::<Int64Array>(),
        )
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        array
            .as_primitive_opt::<Int64Type>()?
            .value(row)
            .try_into()
            .ok()
    }
}

impl Column for bool {
    fn array(values: Values<Self>) -> ArrayRef {
        Arc::new(
            values
                .map(Option::<&Self>::copied)
                .collect::<BooleanArray>(),
        )
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        Some(array.as_boolean_opt()?.value(row))
    }
}

impl Column for f64 {
    fn array(values: Values<Self>) -> ArrayRef {
        Arc::new(
            values
                .map(Option::<&Self>::copied)
                .collect::<Float64Array>(),
        )
    }

    fn value(array: &dyn Array, row: usize) -> Option<Self> {
        Some(array.as_primitive_opt::<Float64Type>()?.value(row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_of_another_type_is_no_value() {
        let words =
            Option::<String>::array(&mut [Some(&Some("hgih".to_owned())), None].into_iter());
        assert_eq!(Option::<String>::read(&words, 1), Some(None));
        assert_eq!(String::read(&words, 1), None);
        assert_eq!(Severity::read(&words, 0), None);
        assert_eq!(Option::<bool>::read(&words, 0), None);
    }
}
