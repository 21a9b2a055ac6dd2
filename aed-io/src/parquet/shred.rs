//! Writes one leaf column, with some rows dropped or replaced by JSON values.
//!
//! Parquet stores a nested value as the flat values of each leaf, with two numbers beside each: how
//! many of its optional or repeated ancestors are present, and at which depth a list goes on.

use std::collections::BTreeMap;

use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, get_typed_column_reader};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::{SchemaDescriptor, Type};

use crate::error::{Parsed, Problem, quoted};
use crate::json::value::Json;

pub(super) enum Row<'a> {
    Dropped,
    /// The whole value of the top-level field.
    New(Json<'a>),
}

/// Writes `count` rows: those in `changes` as given there, and the others as `old` has them.
pub(super) fn write_column(
    schema: &SchemaDescriptor,
    column: usize,
    old: Option<ColumnReader>,
    count: usize,
    changes: &BTreeMap<usize, Row>,
    out: &mut SerializedColumnWriter,
) -> Parsed<()> {
    macro_rules! write_as {
        ($type:ty, $parse:expr) => {
            Leaf::<$type>::new($parse).write(schema, column, old, count, changes, out)
        };
    }
    match schema.column(column).physical_type() {
        Physical::BOOLEAN => write_as!(BoolType, |text| text.parse().ok()),
        Physical::INT32 => write_as!(Int32Type, |text| text.parse().ok()),
        Physical::INT64 => write_as!(Int64Type, |text| text.parse().ok()),
        Physical::FLOAT => write_as!(FloatType, |text| text.parse().ok()),
        Physical::DOUBLE => write_as!(DoubleType, |text| text.parse().ok()),
        Physical::BYTE_ARRAY => write_as!(ByteArrayType, |text| Some(text.into())),
        Physical::INT96 => write_as!(Int96Type, |_| None),
        Physical::FIXED_LEN_BYTE_ARRAY => write_as!(FixedLenByteArrayType, |_| None),
    }
}

struct Leaf<T: DataType> {
    values: Vec<T::T>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    parse: fn(&str) -> Option<T::T>,
}

#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
    /// The number of lists around the value.
    depth: i16,
}

impl<T: DataType> Leaf<T> {
    fn new(parse: fn(&str) -> Option<T::T>) -> Self {
        Self { values: Vec::new(), definitions: Vec::new(), repetitions: Vec::new(), parse }
    }

    fn write(
        mut self,
        schema: &SchemaDescriptor,
        column: usize,
        old: Option<ColumnReader>,
        count: usize,
        changes: &BTreeMap<usize, Row>,
        out: &mut SerializedColumnWriter,
    ) -> Parsed<()> {
        let descriptor = schema.column(column);
        let mut old = old.map(get_typed_column_reader::<T>);
        let mut copy = |leaf: &mut Self, rows: usize| match &mut old {
            Some(old) if rows > 0 => {
                let Self { values, definitions, repetitions, .. } = leaf;
                old.read_records(rows, Some(definitions), Some(repetitions), values).map(drop)
            }
            _ => Ok(()),
        };
        let mut done = 0;
        for (&row, change) in changes {
            copy(&mut self, row - done)?;
            copy(&mut Self::new(self.parse), 1)?;
            done = row + 1;
            if let Row::New(value) = change {
                let path = &descriptor.path().parts()[1..];
                self.add(schema.get_column_root(column), path, *value, Levels::default(), false)?;
            }
        }
        copy(&mut self, count - done)?;
        let definitions = (descriptor.max_def_level() > 0).then_some(&self.definitions[..]);
        let repetitions = (descriptor.max_rep_level() > 0).then_some(&self.repetitions[..]);
        out.typed::<T>().write_batch(&self.values, definitions, repetitions)?;
        Ok(())
    }

    fn push(&mut self, levels: Levels) {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
    }

    /// Adds the value of `node`, from which `path` leads down to the leaf.
    fn add(
        &mut self,
        node: &Type,
        path: &[String],
        value: Json,
        levels: Levels,
        in_list: bool,
    ) -> Parsed<()> {
        let present = Levels { definition: levels.definition + 1, ..levels };
        match node.get_basic_info().repetition() {
            Repetition::REQUIRED => self.add_present(node, path, value, levels, false)?,
            _ if value.is_null() => self.push(levels),
            Repetition::OPTIONAL => self.add_present(node, path, value, present, false)?,
            Repetition::REPEATED => {
                let (items, depth) = (value.items()?, levels.depth + 1);
                if items.is_empty() {
                    self.push(levels);
                }
                for (index, item) in items.into_iter().enumerate() {
                    let repetition = if index == 0 { levels.repetition } else { depth };
                    self.add_present(
                        node,
                        path,
                        item,
                        Levels { repetition, depth, ..present },
                        in_list,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn add_present(
        &mut self,
        node: &Type,
        path: &[String],
        value: Json,
        levels: Levels,
        in_list: bool,
    ) -> Parsed<()> {
        let unfit = || {
            Problem::new(format!(
                "{} does not fit the type of column {}",
                quoted(value.0),
                quoted(node.name())
            ))
        };
        let Some((name, rest)) = path.split_first() else {
            self.values.push(
                (self.parse)(&value.scalar()?).filter(|_| !value.is_null()).ok_or_else(unfit)?,
            );
            self.push(levels);
            return Ok(());
        };
        let child =
            node.get_fields().iter().find(|child| child.name() == name).ok_or_else(unfit)?;
        // A list is two groups around its element, and neither shows in the value.
        match node.get_basic_info().converted_type() {
            ConvertedType::LIST => self.add(child, rest, value, levels, true),
            ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE => {
                Err(Problem::new("labels in a Parquet map cannot be changed"))
            }
            _ if in_list && node.get_fields().len() == 1 && node.name() != "array" => {
                self.add(child, rest, value, levels, false)
            }
            _ => self.add(
                child,
                rest,
                value.object()?.get(name).unwrap_or(Json("null")),
                levels,
                false,
            ),
        }
    }
}
