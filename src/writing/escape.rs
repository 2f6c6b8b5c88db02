//! Keeps users' text as text, wherever it is shown.

/// Whether a character steers a terminal or reorders a line instead of being shown.
fn steers(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(letter, '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with control characters spelled out: `\n`, `\u{1b}`.
pub fn terminal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if steers(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

/// Serialised JSON with the same meaning, and none of the control characters that JSON permits.
pub fn json(serialised: &str) -> String {
    let mut shown = String::with_capacity(serialised.len());
    for letter in serialised.chars() {
        if steers(letter) && letter != '\n' {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// `text` on one line, as the content of an XML element or of an attribute in double quotes.
pub fn xml(text: &str) -> String {
    let shown = terminal(text).replace('&', "&amp;");
    shown.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `word` as one word of a shell command.
pub fn shell(word: &str) -> String {
    if !word.contains(steers) {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "=+-_./:".contains(letter);
        // shlex would quote the `=` of an option's value too, which only a command's name needs.
        return match word.chars().all(is_plain) && !word.starts_with('=') && !word.is_empty() {
            true => word.into(),
            false => shlex::try_quote(word).map_or_else(|_| word.into(), Into::into),
        };
    }
    // Plain quotes would hand the control characters to the terminal.
    format!("$'{}'", word.as_bytes().escape_ascii())
}

/// `words` as they are typed into a shell.
pub fn command(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| shell(word))).join(" ")
}

/// `text` as a cell that no spreadsheet takes for a formula.
pub fn spreadsheet(text: &str) -> String {
    let shown = terminal(text);
    if shown.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{shown}") } else { shown }
}

/// `text` as one line of Markdown that opens no tag, link, list or table cell.
pub fn markdown(text: &str) -> String {
    let letters: Vec<char> = terminal(text).trim().chars().collect();
    let digits = letters.iter().take_while(|letter| letter.is_ascii_digit()).count();
    let in_word = |index: usize| letters.get(index).is_some_and(|near| near.is_alphanumeric());
    let mut shown = String::with_capacity(letters.len());
    for (index, &letter) in letters.iter().enumerate() {
        let next = letters.get(index + 1);
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' | '#' => true,
            '_' => !(index > 0 && in_word(index - 1) && in_word(index + 1)),
            '-' | '+' | '=' => index == 0,
            '.' if letters[..index].ends_with(&['w'; 3]) => true,
            '.' | ')' => index == digits && next.is_none_or(|next| *next == ' '),
            ':' => next == Some(&'/'),
            _ => false,
        };
        match letter {
            '<' => shown += "&lt;",
            '>' => shown += "&gt;",
            '&' => shown += "&amp;",
            _ if is_markup => shown.extend(['\\', letter]),
            _ => shown.push(letter),
        }
    }
    shown
}

/// `text` as one line of LaTeX that runs no command. The signs that our own tables use are spelled
/// so that pdfLaTeX takes them, and shading is dropped; other scripts need an engine that reads Unicode.
pub fn latex(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in terminal(text).chars() {
        match letter {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => shown.extend(['\\', letter]),
            '\\' => shown += r"\textbackslash{}",
            '^' => shown += r"\textasciicircum{}",
            '~' => shown += r"\textasciitilde{}",
            '<' => shown += r"\textless{}",
            '>' => shown += r"\textgreater{}",
            '|' => shown += r"\textbar{}",
            '-' if shown.ends_with('-') => shown += "{}-",
            '≈' => shown += r"$\approx$",
            '−' => shown += "$-$",
            '░' | '▒' | '▓' | '█' => {}
            'ⁿ' => shown += "$^n$",
            _ => shown.push(letter),
        }
    }
    shown
}
