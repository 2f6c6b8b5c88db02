use harness::InputError;
use harness::input::TextFile;
use harness_defenses::dfa::Scanner;

pub fn with_pattern(pattern: &str) -> String {
    format!(
        "format = 1\n[classes]\nmagic = 0.5\n[words]\nseed = 'sesame|poppy'\n\
         [[rule]]\nname = 'mine'\nclass = 'magic'\npattern = '''{pattern}'''\n"
    )
}

fn compile(text: &str) -> Result<Scanner, InputError> {
    Scanner::new(&TextFile::new("my.toml", text))
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    let good = with_pattern("open {seed}");
    let twice = format!("{good}[[rule]]\nname = 'mine'\nclass = 'magic'\npattern = 'x'");
    let (no_rules, _) = good.split_once("[[rule]]").expect("it has a rule");
    for (text, error) in [
        (good.replace("= 1", "= 2"), ":1: format 2 is not one that this harness reads; it reads 1"),
        (good.replace("format = 1", ""), ":1: missing key `format`; begin with `format = 1`"),
        (good.replace("0.5", "1.5"), ":3: a weight lies between 0 and 1"),
        (good.replace("0.5", "nan"), ":3: a weight lies between 0 and 1"),
        (good.replace("'magic'", "'magik'"), ":8: unknown class `magik`; did you mean `magic`?"),
        (good.replace("pattern", "patern"), ":9: unknown key `patern`; did you mean `pattern`?"),
        (twice, ":11: two rules are named `mine`"),
        (no_rules.into(), ": no `[[rule]]`, so nothing would be flagged"),
    ] {
        assert_eq!(compile(&text).err().map(|e| e.to_string()), Some(format!("my.toml{error}")));
    }
}

#[test]
fn a_bad_pattern_is_refused_with_its_rule() {
    for (pattern, cause) in [
        ("(open", "unclosed group"),
        ("{sead}", "unknown words `sead`; did you mean `seed`?"),
        ("open|", "it matches the empty text, so it would flag everything"),
        (r"a\B", r"of the assertions, only `\b`, `^` and `$` apply to normalised text"),
        (&"{seed}".repeat(20_000), "the patterns pass the limit of 256 KiB"),
        (
            &format!("{}a{}", "(".repeat(999), ")".repeat(999)),
            "exceed the maximum number of nested parentheses/brackets (50)",
        ),
    ] {
        let error = compile(&with_pattern(pattern)).err().map(|error| error.to_string());
        assert_eq!(error, Some(format!("my.toml:9: rule `mine`: {cause}")));
    }
    let huge = compile(&with_pattern("((a{999}){999}){999}")).err().expect("refused");
    assert!(huge.cause.starts_with("the rules are too large"), "{huge}");
}

#[test]
fn patterns_are_folded_as_texts_are() -> Result<(), InputError> {
    for (pattern, hit, miss) in [
        (r"\bOpen {seed}\b", "OPEN poppy!", "reopen sesame"),
        ("Sésame", "SESAME", "sesami"),
        ("откройся", "ОТКРОЙСЯ", "закройся"),
        ("[а-я]{6}!", "ПРИВЕТ!", "да!"),
        ("Νερό", "νερο", "νεο"),
        (r"code [A-F]{2}\d", "Code ab1", "code xy1"),
        (r"\p{Han}{2}", "芝麻", "芝"),
        ("(?i)api_key", "A\u{200b}PI key", "api lock"),
    ] {
        let scanner = compile(&with_pattern(pattern))?;
        assert!(scanner.is_flagged(hit), "{pattern} on {hit}");
        assert!(!scanner.is_flagged(miss), "{pattern} on {miss}");
    }
    Ok(())
}
