//! Splits a program's arguments into options and operands, as getopt and git do.

use crate::argument::Argument;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Options and operands mix, and a long option may be abbreviated.
    Gnu,
    /// As `Gnu`, with `--no-` forms, and `-h` for help.
    Git,
    /// Options end at the first operand.
    Leading,
}

#[derive(Default)]
pub struct Options {
    given: Vec<Given>,
    pub operands: Vec<Argument>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
    /// The program would only print its usage or version.
    pub help: bool,
    /// An option is not in the grammar, or lacks its value.
    pub invalid: bool,
}

struct Given {
    name: &'static str,
    enabled: bool,
    value: Option<Argument>,
}

/// One word of a grammar: spellings joined by commas, of which the last is the option's name.
/// It ends in `=` if the option takes a value, or `?` if it takes one only when attached.
#[derive(Clone, Copy, PartialEq)]
struct Rule(&'static str);

impl Rule {
    fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.0.trim_end_matches(['=', '?']).split(',')
    }

    fn needs_value(self) -> bool {
        self.0.ends_with('=')
    }

    fn accepts_value(self) -> bool {
        self.0.ends_with(['=', '?'])
    }
}

fn rules(grammar: &'static str) -> impl Iterator<Item = Rule> {
    grammar.split_ascii_whitespace().map(Rule)
}

/// The rule that `--name` selects, and whether it turns the option on.
fn long_rule(grammar: &'static str, style: Style, name: &str) -> Option<(Rule, bool)> {
    let negated = name.strip_prefix("no-").filter(|_| style == Style::Git);
    let mut abbreviated = Vec::new();
    for rule in rules(grammar) {
        for spelling in rule.spellings().filter(|spelling| spelling.len() > 1) {
            for (written, enabled) in [(Some(name), true), (negated, false)] {
                if written == Some(spelling) {
                    return Some((rule, enabled));
                } else if written.is_some_and(|written| spelling.starts_with(written)) {
                    abbreviated.push((rule, enabled));
                }
            }
        }
    }
    abbreviated.dedup();
    abbreviated.pop().filter(|_| abbreviated.is_empty())
}

impl Options {
    pub fn parse(grammar: &'static str, style: Style, arguments: &[Argument]) -> Self {
        let mut options = Self::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            match argument.text.strip_prefix('-') {
                Some("-") => {
                    options.separator = Some(options.operands.len());
                    break;
                }
                Some(long) if long.starts_with('-') => {
                    options.read_long(grammar, style, &long[1..], &mut rest)
                }
                Some(cluster) if !cluster.is_empty() => {
                    options.read_cluster(grammar, style, cluster, &mut rest)
                }
                _ => {
                    options.operands.push(argument.clone());
                    if style == Style::Leading {
                        break;
                    }
                }
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    fn read_long(
        &mut self,
        grammar: &'static str,
        style: Style,
        text: &str,
        rest: &mut std::slice::Iter<Argument>,
    ) {
        let (name, attached) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        match long_rule(grammar, style, name) {
            Some((rule, enabled)) if attached.is_none() || rule.accepts_value() => {
                self.add(rule, enabled, attached, rest);
            }
            _ if matches!(name, "help" | "help-all" | "version") => self.help = true,
            _ => self.invalid = true,
        }
    }

    fn read_cluster(
        &mut self,
        grammar: &'static str,
        style: Style,
        text: &str,
        rest: &mut std::slice::Iter<Argument>,
    ) {
        for (at, letter) in text.char_indices() {
            let (name, after) = text[at..].split_at(letter.len_utf8());
            match rules(grammar).find(|rule| rule.spellings().any(|spelling| spelling == name)) {
                Some(rule) if rule.accepts_value() => {
                    return self.add(
                        rule,
                        true,
                        Some(after).filter(|value| !value.is_empty()),
                        rest,
                    );
                }
                // No real cluster is this long, and each letter costs a search.
                Some(rule) if at < 32 => self.add(rule, true, None, rest),
                None if letter == 'h' && style == Style::Git => return self.help = true,
                _ => return self.invalid = true,
            }
        }
    }

    fn add(
        &mut self,
        rule: Rule,
        enabled: bool,
        attached: Option<&str>,
        rest: &mut std::slice::Iter<Argument>,
    ) {
        let mut value = attached.map(Argument::new);
        if value.is_none() && enabled && rule.needs_value() {
            value = rest.next().cloned();
            self.invalid |= value.is_none();
        }
        self.given.push(Given {
            name: rule.spellings().last().unwrap_or_default(),
            enabled,
            value,
        });
    }

    /// Whether the option's last mention turns it on or off.
    pub fn setting(&self, name: &str) -> Option<bool> {
        self.given.iter().rfind(|given| given.name == name).map(|given| given.enabled)
    }

    pub fn has(&self, name: &str) -> bool {
        self.setting(name) == Some(true)
    }

    pub fn count(&self, name: &str) -> usize {
        self.given.iter().filter(|given| given.enabled && given.name == name).count()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The last given of options that override one another.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.given
            .iter()
            .rfind(|given| given.enabled && names.contains(&given.name))
            .map(|given| given.name)
    }

    pub fn values(&self, name: &str) -> Vec<&Argument> {
        self.given
            .iter()
            .filter(|given| given.name == name)
            .filter_map(|given| given.value.as_ref())
            .collect()
    }

    pub fn value(&self, name: &str) -> Option<&Argument> {
        self.values(name).pop()
    }
}
