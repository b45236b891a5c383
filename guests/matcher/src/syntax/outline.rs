//! Reduces a script to keywords, operators and plain words. Any other word becomes `%` and its index.

use super::heredoc::Heredoc;
use super::words::Context;
use super::{Node, Part, Reader, Word, tree};
use crate::limits;

const REDIRECTIONS: [&str; 10] = ["<<<", "&>>", "&>", "<&", "<>", ">>", ">&", ">|", "<", ">"];
const RESERVED: &str =
    "if then elif else fi while until for select do done case esac function coproc time ! { }";

/// What the last token leads the shell to expect.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    #[default]
    Command,
    Argument,
    LoopHeader,
    /// `in` or `do`, after a loop's variable.
    LoopWords,
    FunctionName,
    FunctionBody,
}

#[derive(Default)]
struct Outline {
    text: String,
    words: Vec<Word>,
    /// The token that closes each open construct. `elif` nests too, and is closed with its `if`.
    open: Vec<&'static str>,
    expect: Expect,
    commands: usize,
    /// Each with the index of the word that its body will be.
    heredocs: Vec<(Heredoc, usize)>,
}

impl Outline {
    fn set_aside(&mut self, word: Word) {
        self.text.push('%');
        self.text.push_str(&self.words.len().to_string());
        self.text.push(' ');
        self.words.push(word);
    }

    fn push(&mut self, token: &str, expect: Expect) {
        self.text.push_str(token);
        self.expect = expect;
    }

    fn is_inside(&self, closer: &str) -> bool {
        self.open.last() == Some(&closer)
    }

    fn may_be_pattern(&self) -> bool {
        self.is_inside("esac") || (self.open.ends_with(&["esac", ")"]) && self.text.ends_with("( "))
    }

    fn count_command(&mut self) -> Option<()> {
        self.commands += 1;
        (self.commands <= limits::COMMANDS).then_some(())
    }

    fn keyword(&mut self, keyword: &str) -> Option<()> {
        let opens = match keyword {
            "if" => Some("fi"),
            "elif" => Some("elif"),
            "while" | "until" | "for" | "select" => Some("done"),
            "case" => Some("esac"),
            "{" => Some("}"),
            _ => None,
        };
        if self.expect == Expect::FunctionBody && opens.is_none() {
            return None;
        }
        while keyword == "fi" && self.is_inside("elif") {
            self.open.pop();
        }
        if matches!(keyword, "fi" | "done" | "esac" | "}") {
            self.open.pop().filter(|closer| *closer == keyword)?;
        }
        self.open.extend(opens);
        let expect = match keyword {
            "for" | "select" => Expect::LoopHeader,
            "case" => Expect::Argument,
            "function" => Expect::FunctionName,
            _ => Expect::Command,
        };
        self.push(keyword, expect);
        self.text.push(' ');
        Some(())
    }

    /// Notes an operand or a redirection, which begins a command if none has begun.
    fn operand(&mut self) -> Option<()> {
        match self.expect {
            Expect::FunctionBody => return None,
            Expect::Command => self.count_command()?,
            _ => {}
        }
        self.expect = match self.expect {
            Expect::FunctionName => Expect::FunctionBody,
            Expect::LoopHeader => Expect::LoopWords,
            _ => Expect::Argument,
        };
        Some(())
    }
}

impl Reader<'_> {
    /// Reads to the end of the text, or of the substitution.
    pub(super) fn script(&mut self, in_substitution: bool) -> Option<Node> {
        let outer = self.depth;
        let mut outline = Outline::default();
        loop {
            self.depth = outer + outline.open.len();
            self.descend()?;
            if self.skip_blanks_and_comment() {
                outline.text.push(' ');
            }
            match self.peek() {
                None if in_substitution => return None,
                None => break,
                Some(b')') if in_substitution && outline.open.is_empty() => {
                    self.at += 1;
                    outline.heredocs.is_empty().then_some(())?;
                    break;
                }
                Some(byte) => self.token(byte, &mut outline, in_substitution)?,
            }
            self.count_token()?;
        }
        self.depth = outer;
        tree::build(&outline.text, outline.words)
    }

    pub(super) fn skip_blanks_and_comment(&mut self) -> bool {
        let start = self.at;
        while !self.take_while(|byte| matches!(byte, b' ' | b'\t')).is_empty() || self.eat("\\\n") {
        }
        if self.peek() == Some(b'#') {
            self.take_while(|byte| byte != b'\n');
        }
        self.at > start
    }

    fn token(&mut self, byte: u8, outline: &mut Outline, in_substitution: bool) -> Option<()> {
        match byte {
            b'\n' => {
                self.at += 1;
                let expect = if outline.expect == Expect::FunctionBody {
                    outline.expect
                } else {
                    Expect::Command
                };
                outline.push("\n", expect);
                for (heredoc, index) in std::mem::take(&mut outline.heredocs) {
                    outline.words[index] = self.heredoc_body(&heredoc, in_substitution);
                }
            }
            b'<' | b'>' if !self.rest()[1..].starts_with('(') => self.redirection(outline)?,
            b'&' if self.rest().starts_with("&>") => self.redirection(outline)?,
            b';' | b'&' | b'|' => {
                outline.push(&self.rest()[..1], Expect::Command);
                self.at += 1;
            }
            b'(' => self.parenthesis(outline)?,
            b')' => {
                self.at += 1;
                if !outline.is_inside("esac") {
                    outline.open.pop().filter(|closer| *closer == ")")?;
                }
                outline.push(")", Expect::Command);
            }
            _ => self.keyword_or_word(outline)?,
        }
        Some(())
    }

    fn redirection(&mut self, outline: &mut Outline) -> Option<()> {
        outline.operand()?;
        if !self.rest().starts_with("<<<") && self.eat("<<") {
            outline.heredocs.push((self.heredoc()?, outline.words.len()));
            outline.text.push_str("<<<");
            outline.set_aside(Word::new());
        } else {
            outline.text.push_str(REDIRECTIONS.iter().find(|operator| self.eat(operator))?);
        }
        Some(())
    }

    fn parenthesis(&mut self, outline: &mut Outline) -> Option<()> {
        let start = self.at;
        if let Some(expression) = self.arithmetic() {
            if outline.expect == Expect::LoopHeader {
                outline.push(" _ in ", Expect::Command);
            } else {
                outline.operand()?;
                outline.text.push_str(" let ");
            }
            outline.set_aside(vec![self.expansion_since(start, expression, true)]);
            return Some(());
        }
        self.at += 1;
        self.take_while(|byte| byte == b' ');
        if self.eat(")") {
            outline.push("()", Expect::FunctionBody);
        } else {
            outline.open.push(")");
            outline.push("( ", Expect::Command);
        }
        Some(())
    }

    fn keyword_or_word(&mut self, outline: &mut Outline) -> Option<()> {
        let starts_command = matches!(outline.expect, Expect::Command | Expect::FunctionBody);
        if starts_command && self.rest().starts_with("!(") {
            self.at += 1;
            return outline.keyword("!");
        }
        let word = self.word(Context::Command)?;
        let bare = match word.as_slice() {
            [Part::Bare(text)] => text.as_str(),
            _ => "",
        };
        let reserved = RESERVED.split(' ').any(|keyword| keyword == bare);
        let is_pattern =
            outline.may_be_pattern() && bare != "esac" && self.rest().starts_with([')', '|']);
        match bare {
            "do" if outline.expect == Expect::LoopWords => {
                outline.text.push(';');
                outline.keyword(bare)
            }
            "[[" if starts_command => self.conditional(outline),
            // The keyword changes nothing. With other options it is the program, which is a wrapper.
            "time"
                if starts_command
                    && !is_pattern
                    && (self.eat(" -p ") || !self.rest().starts_with(" -")) =>
            {
                Some(())
            }
            _ if reserved
                && starts_command
                && !is_pattern
                && !matches!(bare, "time" | "coproc") =>
            {
                outline.keyword(bare)
            }
            _ => {
                let is_plain = |byte: u8| {
                    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/')
                };
                if !reserved && (1..64).contains(&bare.len()) && bare.bytes().all(is_plain) {
                    outline.text.push_str(bare);
                } else {
                    outline.set_aside(word);
                }
                outline.operand()
            }
        }
    }

    /// Makes a simple command of `[[ ... ]]`, in which operators redirect and join nothing.
    fn conditional(&mut self, outline: &mut Outline) -> Option<()> {
        outline.operand()?;
        outline.set_aside(vec![Part::Quoted("[[".into())]);
        loop {
            self.count_token()?;
            self.take_while(|byte| b" \t\n&|<>()".contains(&byte));
            if self.eat("\\\n") {
                continue;
            }
            let word = self.word(Context::Command).filter(|word| !word.is_empty())?;
            let closes = matches!(word.as_slice(), [Part::Bare(text)] if text == "]]");
            outline.set_aside(word);
            if closes {
                outline.expect = Expect::Command;
                return Some(());
            }
        }
    }
}
