//! The guests and the settings that govern a project.

use crate::{
    config::Config,
    environment::Environment,
    project::Project,
    runtime::{Catalog, Runtime, World},
};

#[derive(Clone)]
pub struct Rules {
    pub catalog: Catalog,
    pub config: Config,
}

impl Rules {
    pub fn of(project: &Project, runtime: &Runtime, environment: &Environment) -> Self {
        let catalog = Catalog::discover(project.hooks_entry("policies"), runtime, environment);
        let config = Config::read(project.hooks_entry("svs.toml").as_deref(), &catalog);
        Self { catalog, config }
    }

    pub fn has_own_bridge(&self) -> bool {
        self.catalog.of_world(World::Bridge).any(|slot| slot.first.file.is_some())
    }

    /// What is wrong whatever the event, short of a policy that does not load.
    pub fn problems(&self) -> impl Iterator<Item = String> {
        let bridges = self.catalog.of_world(World::Bridge).map(|slot| &slot.first);
        let unusable = bridges.filter_map(|bridge| {
            Some(format!("{bridge} is not used: {}", bridge.failure.as_ref()?))
        });
        self.catalog.passed_over.iter().chain(&self.config.mistakes).cloned().chain(unusable)
    }
}
