//! The sheets of an `.ods` file, whose XML has each cell's text as it is shown.
//!
//! `calamine` passes on neither that text nor which rows are hidden. It also fills in the whole
//! rectangle around the cells, which is gigabytes for one stray value in the last row.

use std::collections::HashSet;
use std::mem;

use anyhow::{Context, Result};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use super::archive::{Archive, attribute, each_event};
use crate::cli::roster::sheet::grid::{Grid, MAX_COLUMNS};
use crate::cli::roster::sheet::row::{Mark, Tab};

/// A run of spaces is stored as a count, which may be in the billions.
const MAX_SPACES: usize = 16;

/// LibreOffice writes one of these, or both.
const LINE_THROUGH: [&str; 2] = ["text-line-through-style", "text-line-through-type"];

struct Reader<'w> {
    is_wanted: &'w dyn Fn(&str) -> bool,
    sheets: Vec<Tab>,
    grid: Grid,
    styles: Styles,
    /// The top left and the bottom right of each merged cell of this sheet.
    merged: Vec<[(usize, usize); 2]>,
    sheet: String,
    row: Row,
    cell: Cell,
    /// How many elements deep it is within one that is passed over, such as a comment on a cell.
    skipped_depth: usize,
}

/// By their names.
#[derive(Default)]
struct Styles {
    current: String,
    hidden: HashSet<String>,
    struck_through: HashSet<String>,
}

#[derive(Default)]
struct Row {
    number: usize,
    repeats: usize,
    is_hidden: bool,
    next_column: usize,
}

#[derive(Default)]
struct Cell {
    repeats: usize,
    mark: Option<Mark>,
    /// For a cell that a program wrote without its text.
    value: Option<String>,
    text: String,
    is_in_paragraph: bool,
}

pub fn sheets(archive: &mut Archive, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Tab>> {
    let mut reader = Reader {
        is_wanted,
        sheets: Vec::new(),
        grid: Grid::new(),
        styles: Styles::default(),
        merged: Vec::new(),
        sheet: String::new(),
        row: Row::default(),
        cell: Cell::default(),
        skipped_depth: 0,
    };
    each_event(archive, "content.xml", |it| {
        (reader.visit(it)).with_context(|| format!("sheet {}", reader.sheet))
    })?;
    Ok(reader.sheets)
}

impl Reader<'_> {
    fn visit(&mut self, event: Event) -> Result<()> {
        match (event, self.skipped_depth) {
            (Event::Start(element), 0) => self.start(&element),
            (Event::End(element), 0) => self.end(element.local_name().as_ref())?,
            (Event::Text(text), 0) => self.cell.push(&text.xml10_content()),
            (Event::GeneralRef(entity), 0) => match entity.resolve_char_ref()? {
                Some(letter) => self.cell.push(&letter.to_string()),
                None => self
                    .cell
                    .push(resolve_predefined_entity(&entity).unwrap_or_default()),
            },
            (Event::Start(_), depth) => self.skipped_depth = depth.saturating_add(1),
            (Event::End(_), depth) => self.skipped_depth = depth.saturating_sub(1),
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart) {
        let get = |name| attribute(element, name);
        let count = |name| get(name).and_then(|it| it.parse().ok()).unwrap_or(1_usize);
        let has_style =
            |styles: &HashSet<String>| get("style-name").is_some_and(|it| styles.contains(&it));
        let (styles, row) = (&mut self.styles, &mut self.row);
        match element.local_name().as_ref() {
            "style" => styles.current = get("name").unwrap_or_default(),
            "table-properties" if get("display").is_some_and(|it| it == "false") => {
                styles.hidden.insert(mem::take(&mut styles.current));
            }
            "text-properties"
                if LINE_THROUGH
                    .into_iter()
                    .filter_map(get)
                    .any(|it| it != "none") =>
            {
                styles.struck_through.insert(mem::take(&mut styles.current));
            }
            "table" if has_style(&styles.hidden) => self.skipped_depth = 1,
            "table" => {
                (self.sheet, row.number) = (get("name").unwrap_or_default(), 1);
                if !(self.is_wanted)(&self.sheet) {
                    self.finish_sheet();
                    self.skipped_depth = 1;
                }
            }
            "table-row" => {
                row.repeats = count("number-rows-repeated");
                row.is_hidden = get("visibility").is_some_and(|it| it != "visible");
                row.next_column = 0;
            }
            "table-cell" => {
                let is_uncomputed = get("formula").is_some() && get("value-type").is_none();
                let struck = has_style(&styles.struck_through).then_some(Mark::StruckThrough);
                self.cell = Cell {
                    repeats: count("number-columns-repeated"),
                    mark: is_uncomputed.then_some(Mark::Uncomputed).or(struck),
                    value: get("string-value").or_else(|| get("value")),
                    ..Cell::default()
                };
                let last =
                    |first: usize, spanned| first.saturating_add(count(spanned)).saturating_sub(1);
                let start = (row.number, row.next_column);
                let end = (
                    last(start.0, "number-rows-spanned"),
                    last(start.1, "number-columns-spanned"),
                );
                self.merged.extend((start != end).then_some([start, end]));
            }
            // It lies under a merged cell, and whatever it holds is not shown.
            "covered-table-cell" => {
                row.next_column = row
                    .next_column
                    .saturating_add(count("number-columns-repeated"));
                self.skipped_depth = 1;
            }
            "annotation" | "frame" | "custom-shape" | "shapes" | "tracked-changes" => {
                self.skipped_depth = 1
            }
            "p" => {
                // A formula whose result is empty text has an empty paragraph, and no type.
                self.cell.mark.take_if(|it| *it == Mark::Uncomputed);
                self.cell.is_in_paragraph = true;
                self.cell.push("\n");
            }
            "span" if has_style(&styles.struck_through) => {
                self.cell.mark.get_or_insert(Mark::HasStruckText);
            }
            "s" => self.cell.push(&" ".repeat(count("c").min(MAX_SPACES))),
            "tab" => self.cell.push("\t"),
            "line-break" => self.cell.push("\n"),
            _ => {}
        }
    }

    fn end(&mut self, element: &str) -> Result<()> {
        match element {
            "p" => self.cell.is_in_paragraph = false,
            "table-cell" => self.finish_cell()?,
            "table-row" => self.row.number = self.row.number.saturating_add(self.row.repeats),
            "table" => {
                (self.merged.drain(..)).try_for_each(|[start, end]| self.grid.merge(start, end))?;
                self.finish_sheet();
            }
            _ => {}
        }
        Ok(())
    }

    fn finish_cell(&mut self) -> Result<()> {
        let (cell, row) = (mem::take(&mut self.cell), &mut self.row);
        let first = row.next_column;
        row.next_column = first.saturating_add(cell.repeats);
        let text = (Some(cell.text).filter(|it| !it.is_empty()).or(cell.value)).unwrap_or_default();
        // An empty cell is often repeated over a million rows.
        if first >= row.next_column.min(MAX_COLUMNS)
            || (text.trim().is_empty() && cell.mark != Some(Mark::Uncomputed))
        {
            return Ok(());
        }
        for number in row.number..row.number.saturating_add(row.repeats) {
            for column in first..row.next_column.min(MAX_COLUMNS) {
                self.grid.put(number, column, &text, cell.mark)?;
            }
            if let Some(filled) = self.grid.row(number) {
                filled.is_hidden = row.is_hidden;
            }
        }
        Ok(())
    }

    fn finish_sheet(&mut self) {
        let (name, rows) = (mem::take(&mut self.sheet), self.grid.take_rows());
        self.sheets.push(Tab { name, rows });
    }
}

impl Cell {
    fn push(&mut self, text: &str) {
        if self.is_in_paragraph {
            self.text.push_str(text);
        }
    }
}
