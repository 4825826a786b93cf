//! The sheets of an `.xlsx` file. `calamine` reads the cells, and leaves to us which rows are hidden.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use quick_xml::events::{BytesStart, Event};

use super::archive::{Archive, attribute, each_event};
use crate::cli::roster::sheet::grid::Grid;
use crate::cli::roster::sheet::row::{Mark, Tab};

/// Excel allows 65,490 styles, of a few elements each. `calamine` takes some 300 bytes for one.
const MAX_STYLE_ELEMENTS: usize = 300_000;
/// The time to apply a number's format grows with the square of its length. An id's is short.
const MAX_FORMAT_BYTES: usize = 64;

/// What the XML of a sheet says that `calamine` does not pass on.
#[derive(Default)]
struct Layout {
    /// In the order of the file, in which `calamine` gives them too.
    cells: Vec<CellLayout>,
    has_merged_cells: bool,
}

#[derive(Clone, Copy, Default)]
struct CellLayout {
    is_in_hidden_row: bool,
    is_formula: bool,
    has_struck_text: bool,
}

#[derive(Default)]
struct Index {
    /// The file of each sheet, by the sheet's name.
    parts: HashMap<String, String>,
    /// Programs that write formulas without working them out set this, and save 0 as each result.
    asks_to_be_computed: bool,
    /// The places of the shared strings in which some text is struck through.
    with_struck_text: HashSet<usize>,
}

pub fn sheets(
    archive: &mut Archive,
    bytes: &[u8],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Tab>> {
    let index = Index::read(archive)?;
    ensure_few_styles(archive)?;
    let (mut book, mut grid) = (Xlsx::new(Cursor::new(bytes))?, Grid::new());
    let mut listed = book.sheets_metadata().to_vec();
    listed.retain(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let mut sheets = Vec::new();
    for calamine::Sheet { name, .. } in listed {
        if is_wanted(&name) {
            let part = index.parts.get(&name).context("a sheet has no file")?;
            let layout = Layout::read(archive, part, &index)?;
            let filled = fill(&mut grid, &mut book, &name, &layout, &index);
            filled.with_context(|| format!("sheet {name}"))?;
        }
        let rows = grid.take_rows();
        sheets.push(Tab { name, rows });
    }
    Ok(sheets)
}

/// Cell by cell, as one stray value in the last row would make a whole range take gigabytes.
fn fill(
    grid: &mut Grid,
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    layout: &Layout,
    index: &Index,
) -> Result<()> {
    let position = |(row, column): (u32, u32)| ((row as usize).saturating_add(1), column as usize);
    let (mut cells, mut layouts) = (book.worksheet_cells_reader(sheet)?, layout.cells.iter());
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let (own, style) = (
            layouts.next().copied().unwrap_or_default(),
            cells.styles().get(style),
        );
        let font = style.and_then(|it| it.font.as_ref());
        let struck = font
            .filter(|it| it.strikethrough)
            .map(|_| Mark::StruckThrough);
        // A cell with several fonts has that of its first letters as its own.
        let struck = own
            .has_struck_text
            .then_some(Mark::HasStruckText)
            .or(struck);
        let uncomputed = Some(Mark::Uncomputed);
        let (row, column) = position(cell.get_position());
        match cell.get_value() {
            DataRef::Empty if own.is_formula => grid.put(row, column, "", uncomputed)?,
            DataRef::Float(0.0) if own.is_formula => {
                // Otherwise it points at an empty cell, as when it is filled down for answers to come.
                grid.put(
                    row,
                    column,
                    "",
                    uncomputed.filter(|_| index.asks_to_be_computed),
                )?;
            }
            DataRef::Float(number) => grid.put(row, column, &shown(*number, style), struck)?,
            DataRef::SharedString(text) => grid.put(row, column, text, struck)?,
            other => grid.put(row, column, &Data::from(other.clone()).to_string(), struck)?,
        }
        if let Some(row) = grid.row(row) {
            row.is_hidden = own.is_in_hidden_row;
        }
    }
    drop(cells);
    if layout.has_merged_cells {
        for merged in book.merge_cells_by_sheet_name(sheet)? {
            grid.merge(position(merged.start), position(merged.end))?;
        }
    }
    Ok(())
}

/// The id 7 with the format `0000` is `0007`, on the screen and in the sheet's CSV.
fn shown(number: f64, style: Option<&Style>) -> String {
    let code = style
        .and_then(|it| it.number_format.as_ref())
        .map(|it| it.format_code.as_str());
    // "General" and "0.00E+00" would round a long id to 1.23E+11.
    let code = code
        .filter(|it| it.len() <= MAX_FORMAT_BYTES && it.contains(['0', '#']) && !it.contains("E+"));
    let formatted = code.and_then(|it| ssfmt::format_default(number, it).ok());
    formatted.unwrap_or_else(|| number.to_string())
}

impl Index {
    fn read(archive: &mut Archive) -> Result<Self> {
        let (mut index, mut targets) = (Self::default(), HashMap::new());
        each_element(archive, "xl/_rels/workbook.xml.rels", |_, it| {
            targets.extend(attribute(it, "Id").zip(attribute(it, "Target")));
        })?;
        each_element(archive, "xl/workbook.xml", |name, it| match name {
            "sheet" => {
                let target = attribute(it, "id").and_then(|id| targets.get(&id));
                let part =
                    target.map(|it| it.strip_prefix('/').map_or(format!("xl/{it}"), Into::into));
                index.parts.extend(attribute(it, "name").zip(part));
            }
            "calcPr" => index.asks_to_be_computed = is_set(it, "fullCalcOnLoad"),
            _ => {}
        })?;
        let mut count = 0_usize;
        each_element_if_any(archive, "xl/sharedStrings.xml", |name, it| match name {
            "si" => count = count.saturating_add(1),
            "strike" if is_on(it) => index.with_struck_text.extend(count.checked_sub(1)),
            _ => {}
        })?;
        Ok(index)
    }
}

impl Layout {
    fn read(archive: &mut Archive, part: &str, index: &Index) -> Result<Self> {
        let (mut layout, mut is_in_hidden_row, mut is_shared) = (Self::default(), false, false);
        each_event(archive, part, |event| {
            match (event, layout.cells.last_mut()) {
                (Event::Start(it), cell) => match (it.local_name().as_ref(), cell) {
                    ("row", _) => is_in_hidden_row = is_set(&it, "hidden"),
                    ("c", _) => {
                        is_shared = !index.with_struck_text.is_empty()
                            && attribute(&it, "t").is_some_and(|it| it == "s");
                        layout.cells.push(CellLayout {
                            is_in_hidden_row,
                            ..CellLayout::default()
                        });
                    }
                    // A rule of data validation has an `xm:f`, after the last cell.
                    ("f", Some(cell)) if it.name().as_ref() != "xm:f" => cell.is_formula = true,
                    ("strike", Some(cell)) => cell.has_struck_text |= is_on(&it),
                    ("mergeCell", _) => layout.has_merged_cells = true,
                    _ => {}
                },
                (Event::Text(place), Some(cell)) if is_shared => {
                    let place = place.xml10_content().parse();
                    cell.has_struck_text |=
                        place.is_ok_and(|it| index.with_struck_text.contains(&it));
                }
                (Event::End(_), _) => is_shared = false,
                _ => {}
            }
            Ok(())
        })?;
        Ok(layout)
    }
}

fn ensure_few_styles(archive: &mut Archive) -> Result<()> {
    let mut count = 0_usize;
    each_element_if_any(archive, "xl/styles.xml", |_, _| {
        count = count.saturating_add(1)
    })?;
    ensure!(
        count <= MAX_STYLE_ELEMENTS,
        "it has too many styles; save the sheet as CSV"
    );
    Ok(())
}

fn each_element(
    archive: &mut Archive,
    part: &str,
    mut visit: impl FnMut(&str, &BytesStart),
) -> Result<()> {
    each_event(archive, part, |event| {
        if let Event::Start(element) = event {
            visit(element.local_name().as_ref(), &element);
        }
        Ok(())
    })
}

fn each_element_if_any(
    archive: &mut Archive,
    part: &str,
    visit: impl FnMut(&str, &BytesStart),
) -> Result<()> {
    match archive.index_for_name(part) {
        Some(_) => each_element(archive, part, visit),
        None => Ok(()),
    }
}

/// Of an element such as `<strike/>`, which LibreOffice also writes to say that it is off.
fn is_on(element: &BytesStart) -> bool {
    attribute(element, "val").is_none() || is_set(element, "val")
}

fn is_set(element: &BytesStart, name: &str) -> bool {
    matches!(attribute(element, name).as_deref(), Some("1" | "true"))
}
