//! Works out, before any training, which evidence and detectors a job needs and in which order.

use std::collections::BTreeMap;

use aed_core::{Detector, Need, Task};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use crate::pipeline::check_task;
use crate::{Error, Pipeline, Result};

/// The name under which the default ranking stands among the detectors.
pub const DEFAULT_RANKING: &str = "default";
/// The name that stands for the default ranking and every detector that works on the task.
pub const ALL_DETECTORS: &str = "all";

/// The needs of a job, each once. A detector's output is the need [`Need::Scores`].
pub(crate) struct Plan {
    /// The detectors that were asked for.
    pub wanted: Vec<String>,
    /// Every need, after those that it depends on.
    pub order: Vec<Need>,
    /// The wanted detectors and those that they read, except the default ranking.
    pub detectors: BTreeMap<String, Detector>,
    /// An edge leads from a detector to what it reads.
    graph: DiGraph<Need, ()>,
    nodes: BTreeMap<Need, NodeIndex>,
}

impl Plan {
    pub fn new(pipeline: &Pipeline, task: Task) -> Result<Self> {
        let mut plan = Self {
            wanted: wanted(pipeline, task),
            order: Vec::new(),
            detectors: BTreeMap::new(),
            graph: DiGraph::new(),
            nodes: BTreeMap::new(),
        };
        for name in plan.wanted.clone() {
            plan.add(Need::Scores(name), pipeline, task)?;
        }
        let order = petgraph::algo::toposort(&plan.graph, None).map_err(|cycle| {
            Error::unsupported(format!("the {} depend on themselves", plan.graph[cycle.node_id()]))
        })?;
        plan.order = order.into_iter().rev().map(|node| plan.graph[node].clone()).collect();
        if plan.has(&Need::Trainer) && task != Task::Text {
            return Err(Error::unsupported(
                "a detector can steer the training on the text task only",
            ));
        }
        Ok(plan)
    }

    fn add(&mut self, need: Need, pipeline: &Pipeline, task: Task) -> Result<NodeIndex> {
        if let Some(&node) = self.nodes.get(&need) {
            return Ok(node);
        }
        let node = self.graph.add_node(need.clone());
        self.nodes.insert(need.clone(), node);
        let reads = match need {
            Need::Scores(name) if name == DEFAULT_RANKING => vec![Need::Probabilities],
            Need::Scores(name) => {
                let factory = pipeline.registry.detector(&name)?;
                check_task("detector", &name, factory.tasks(), task)?;
                let detector = factory.create(&pipeline.config.values_of(&name))?;
                self.detectors.entry(name).or_insert(detector).needs()
            }
            _ => Vec::new(),
        };
        for read in reads {
            let source = self.add(read, pipeline, task)?;
            self.graph.update_edge(node, source, ());
        }
        Ok(node)
    }

    pub fn has(&self, need: &Need) -> bool {
        self.nodes.contains_key(need)
    }

    /// A detector's own output, and all that it reads directly or through others.
    pub fn behind(&self, detector: &str) -> impl Iterator<Item = &Need> {
        let start = self.nodes.get(&Need::Scores(detector.to_owned())).copied();
        let nodes =
            start.into_iter().flat_map(|start| Dfs::new(&self.graph, start).iter(&self.graph));
        nodes.map(|node| &self.graph[node])
    }
}

fn wanted(pipeline: &Pipeline, task: Task) -> Vec<String> {
    let mut names = aed_core::LabelSet::default();
    for name in &pipeline.config.detectors {
        if name != ALL_DETECTORS {
            names.intern(name);
            continue;
        }
        names.intern(DEFAULT_RANKING);
        for detector in pipeline.registry.detectors().filter(|d| d.tasks().contains(&task)) {
            names.intern(detector.name());
        }
    }
    if names.is_empty() { vec![DEFAULT_RANKING.to_owned()] } else { names.into() }
}
