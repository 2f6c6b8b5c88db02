//! A table that is not of rows, in each format.

use super::section::Column;
use super::{escape, latex, markdown, terminal};

/// A title, columns and notes. Texts here are not yet escaped.
pub struct Sheet {
    title: String,
    columns: Vec<Column>,
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn new(title: String) -> Self {
        Self { title, columns: Vec::new(), notes: Vec::new() }
    }

    pub fn column<T>(&mut self, heading: &str, lines: &[T], cell: impl Fn(&T) -> String) {
        self.columns
            .push(Column { heading: heading.into(), cells: lines.iter().map(cell).collect() });
    }

    pub fn terminal(&self) -> String {
        let columns = Vec::from_iter(self.columns.iter().map(terminal::Laid::out));
        terminal::lay_out(&self.title, &columns, &self.notes)
    }

    pub fn latex(&self) -> String {
        latex::PREAMBLE.to_owned() + &latex::lay_out(&self.title, &self.columns, &self.notes)
    }

    pub fn markdown(&self) -> String {
        let mut lines =
            self.lines().map(|line| line.into_iter().map(|it| escape::markdown(it)).collect());
        let grid = markdown::grid(lines.next().unwrap_or_default(), lines);
        let notes = markdown::list(self.notes.iter().cloned());
        format!("## {}\n\n{grid}\n{notes}", escape::markdown(&self.title))
    }

    /// The cells as they are, since only the caller knows a text from a negative number.
    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let written = self.lines().try_for_each(|line| writer.write_record(line)).ok();
        let text = written.and_then(|()| String::from_utf8(writer.into_inner().ok()?).ok());
        text.expect("lines of equal length are written to memory")
    }

    /// The headings, then each line of cells.
    fn lines(&self) -> impl Iterator<Item = Vec<&String>> {
        let length = self.columns.first().map_or(0, |column| column.cells.len());
        let line = |index: usize| self.columns.iter().map(|column| &column.cells[index]).collect();
        let headings = self.columns.iter().map(|column| &column.heading).collect();
        std::iter::once(headings).chain((0..length).map(line))
    }
}
