//! The rows of each sheet of an `.xlsx` or `.ods` file.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::row::Row;
use crate::cli::source::{self, MAX_BYTES, MAX_MIB};

/// A form has a column for each question. What stands further right is passed over.
const MAX_COLUMNS: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Xlsx,
    Ods,
}

#[derive(Debug)]
pub struct Sheet {
    pub name: String,
    pub rows: Vec<Row>,
}

/// The text of the cells by row, from 0.
#[derive(Default)]
struct Grid(BTreeMap<usize, Vec<String>>);

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let mut formats = [("xlsx", Self::Xlsx), ("ods", Self::Ods)].into_iter();
        formats.find_map(|(extension, it)| source::has_extension(path, extension).then_some(it))
    }
}

/// The sheets that are not hidden.
pub fn read(path: &Path, format: Format) -> Result<Vec<Sheet>> {
    source::ensure_desktop("read a workbook")?;
    let bytes = source::read(path)?;
    let unpack = || {
        let size = unpacked_size(&bytes)
            .context("it is damaged, has a password, or is of another format than its name says")?;
        ensure!(size <= MAX_BYTES, "it unpacks to over {MAX_MIB} MiB");
        match format {
            Format::Xlsx => sheets(Xlsx::new(Cursor::new(&bytes[..]))?, xlsx_grid),
            Format::Ods => sheets(Ods::new(Cursor::new(&bytes[..]))?, ods_grid),
        }
    };
    unpack().with_context(|| format!("cannot read the workbook {}", path.display()))
}

fn unpacked_size(bytes: &[u8]) -> Result<u64> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    (0..archive.len()).try_fold(0, |sum, it| {
        Ok(archive.by_index_raw(it)?.size().saturating_add(sum))
    })
}

fn sheets<'a, Book: Reader<Cursor<&'a [u8]>>>(
    mut book: Book,
    grid: fn(&mut Book, &str) -> Result<Grid>,
) -> Result<Vec<Sheet>> {
    let listed = book.sheets_metadata().to_vec().into_iter();
    listed
        .filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible)
        .map(|it| {
            let rows = grid(&mut book, &it.name)?.into_rows();
            Ok(Sheet {
                name: it.name,
                rows,
            })
        })
        .collect()
}

/// Cell by cell, as one stray value in the last row would make a whole range take gigabytes.
fn xlsx_grid(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Grid> {
    let (mut cells, mut grid) = (book.worksheet_cells_reader(sheet)?, Grid::default());
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let value = cell.get_value().clone().into();
        grid.put(row.try_into()?, column.try_into()?, &value);
    }
    Ok(grid)
}

fn ods_grid(book: &mut Ods<Cursor<&[u8]>>, sheet: &str) -> Result<Grid> {
    let (range, mut grid) = (book.worksheet_range(sheet)?, Grid::default());
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let row = row.saturating_add(top.try_into()?);
        grid.put(row, column.saturating_add(left.try_into()?), value);
    }
    Ok(grid)
}

impl Grid {
    fn put(&mut self, row: usize, column: usize, value: &Data) {
        let text = match value {
            // `#REF!` is nobody's name.
            Data::Error(_) => String::new(),
            value => value.to_string().trim().into(),
        };
        if !text.is_empty() && column < MAX_COLUMNS {
            let cells = self.0.entry(row).or_default();
            cells.resize(cells.len().max(column.saturating_add(1)), String::new());
            if let Some(cell) = cells.get_mut(column) {
                *cell = text;
            }
        }
    }

    fn into_rows(self) -> Vec<Row> {
        let row = |(index, cells): (usize, _)| Row {
            number: index.saturating_add(1),
            line: None,
            cells,
        };
        self.0.into_iter().map(row).collect()
    }
}
