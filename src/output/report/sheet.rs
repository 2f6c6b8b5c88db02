//! What every table is made into before a format lays it out. Texts here are not yet escaped.

/// Starts a note that belongs under the one before.
pub const ITEM: &str = "- ";

/// A heading and the cells under it.
pub struct Column {
    pub heading: String,
    pub cells: Vec<String>,
}

/// A metric, which a format may leave out for want of room.
pub struct Extra {
    pub name: String,
    pub column: Column,
    pub weight: Weight,
}

/// How much an extra adds to the columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Minor,
    Usual,
    /// It answers the table's question.
    Main,
}

/// A table and what must be said about it. Without columns it is only its notes.
#[derive(Default)]
pub struct Sheet {
    pub name: String,
    /// The question that it answers, if any.
    pub about: String,
    /// Whole lines, shown above the table.
    pub warnings: Vec<String>,
    pub columns: Vec<Column>,
    pub extras: Vec<Extra>,
    /// What must be quoted with the numbers. A terminal shows it above the table.
    pub cautions: Vec<String>,
    /// What the table is not whole without, such as findings or a key to its columns.
    pub notes: Vec<String>,
    /// How to read it, and its settings. A terminal shows these on request.
    pub fine_print: Vec<String>,
    /// The gravest first.
    pub limits: Vec<String>,
}

impl Sheet {
    /// Adds a column with a cell for each of `lines`.
    pub fn column<T>(&mut self, heading: &str, lines: &[T], cell: impl Fn(&T) -> String) {
        self.columns
            .push(Column { heading: heading.into(), cells: lines.iter().map(cell).collect() });
    }

    /// The name, and the question if it has one.
    pub fn title(&self) -> String {
        let Self { name, about, .. } = self;
        if about.is_empty() { name.clone() } else { format!("{name}: {about}") }
    }

    /// All that a document says under the table.
    pub fn footnotes(&self) -> impl Iterator<Item = String> {
        self.cautions.iter().chain(&self.notes).cloned().chain(self.details())
    }

    /// The fine print and the limits.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let limits = self.limits.iter().map(|limit| format!("Limit: {limit}"));
        self.fine_print.iter().cloned().chain(limits)
    }
}

/// The headings, then each line of cells, all escaped.
pub fn lines(columns: &[&Column], escape: fn(&str) -> String) -> impl Iterator<Item = Vec<String>> {
    let length = columns.first().map_or(0, |column| column.cells.len());
    let line = move |index: usize| columns.iter().map(|it| escape(&it.cells[index])).collect();
    let headings = columns.iter().map(|column| escape(&column.heading)).collect();
    std::iter::once(headings).chain((0..length).map(line))
}
