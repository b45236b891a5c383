//! What a shell carries from one command to the next. Copies are cheap: subshells and branches make many.

use std::rc::Rc;

use crate::argument::{Argument, HOME, START, UNKNOWN};
use crate::limits;
use crate::syntax::Node;

/// A scalar is an array of one.
pub type Value = Rc<[Argument]>;

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: Rc<str>,
    pub value: Value,
    pub exported: bool,
}

/// Why commands are being passed over, from the shortest reach to the longest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

#[derive(Clone)]
pub struct State {
    pub directory: Rc<str>,
    pub previous_directory: Rc<str>,
    pub directory_stack: Rc<Vec<Rc<str>>>,
    /// A variable that is not here comes from the environment, and is unknown.
    variables: Rc<Vec<Variable>>,
    pub positional: Option<Value>,
    pub functions: Rc<Vec<(String, Rc<Node>)>>,
    pub jump: Option<Jump>,
    pub no_glob: bool,
    pub globstar: bool,
}

fn unknown_value() -> Value {
    Rc::new([Argument::unknown()])
}

pub fn unknown_directory() -> Rc<str> {
    String::from(UNKNOWN).into()
}

impl State {
    pub fn new() -> Self {
        Self {
            directory: String::from(START).into(),
            previous_directory: unknown_directory(),
            directory_stack: Rc::default(),
            variables: Rc::default(),
            positional: None,
            functions: Rc::default(),
            jump: None,
            no_glob: false,
            globstar: false,
        }
    }

    /// What a shell started from this one begins with.
    pub fn inherited(&self) -> Self {
        let exported =
            self.variables.iter().filter(|variable| variable.exported || &*variable.name == "HOME");
        Self {
            directory: self.directory.clone(),
            variables: Rc::new(exported.cloned().collect()),
            ..Self::new()
        }
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| &*variable.name == name)
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn exported(&self, name: &str) -> Option<&Argument> {
        self.variable(name).filter(|variable| variable.exported)?.value.first()
    }

    pub fn value(&self, name: &str) -> Option<Value> {
        let scalar = |text: &str| Some(Value::from([Argument::new(text)]));
        if let Some(variable) = self.variable(name) {
            return Some(variable.value.clone());
        }
        match name {
            "HOME" => scalar(&String::from(HOME)),
            "PWD" => scalar(&self.directory),
            "OLDPWD" => scalar(&self.previous_directory),
            "@" | "*" => self.positional.clone(),
            _ => {
                let index = name.parse::<usize>().ok()?.checked_sub(1)?;
                Some(self.positional.as_ref()?.get(index).cloned().into_iter().collect())
            }
        }
    }

    pub fn set(&mut self, name: &str, value: Value, export: bool) {
        let exported = export || self.variable(name).is_some_and(|variable| variable.exported);
        self.restore(name, Some(Variable { name: name.into(), value, exported }));
    }

    pub fn forget(&mut self, name: &str) {
        if self.variable(name).is_some() {
            self.set(name, unknown_value(), false);
        }
    }

    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        variables.retain(|variable| &*variable.name != name);
        if variables.len() < limits::VARIABLES {
            variables.extend(variable);
        }
    }

    pub fn clear_variables(&mut self) {
        self.variables = Rc::default();
    }

    pub fn is_unchanged_from(&self, earlier: &Self) -> bool {
        self.directory == earlier.directory && Rc::ptr_eq(&self.variables, &earlier.variables)
    }

    /// Keeps what holds whether the shell came this way or the other.
    pub fn merge(&mut self, other: Self) {
        match (self.jump, other.jump) {
            (None, Some(_)) => return,
            (Some(_), None) => return *self = other,
            (ours, theirs) if theirs < ours => self.jump = theirs,
            _ => {}
        }
        if self.directory != other.directory {
            self.directory = unknown_directory();
        }
        if self.previous_directory != other.previous_directory {
            self.previous_directory = unknown_directory();
        }
        if self.directory_stack != other.directory_stack {
            self.directory_stack = Rc::default();
        }
        if !self
            .positional
            .as_ref()
            .zip(other.positional.as_ref())
            .is_some_and(|(ours, theirs)| Rc::ptr_eq(ours, theirs))
        {
            self.positional = None;
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let ours = self.variables.clone();
            for variable in ours.iter().chain(other.variables.iter()) {
                let both = self.variable(&variable.name).zip(other.variable(&variable.name));
                if !both.is_some_and(|(ours, theirs)| Rc::ptr_eq(&ours.value, &theirs.value)) {
                    self.set(&variable.name, unknown_value(), variable.exported);
                }
            }
        }
    }
}
