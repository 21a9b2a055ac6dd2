//! A detector that fails on request, and otherwise reads every kind of evidence.

use aed_core::{Context, Detector, DetectorSpec, Need, Result, Scorer, Scores, Setting, Task};

struct Faulty(String);

impl Scorer for Faulty {
    fn needs(&self) -> Vec<Need> {
        let of = |name: &str| Need::Scores(name.to_owned());
        vec![
            Need::Predictions,
            Need::DropoutSamples,
            Need::Votes,
            Need::Embeddings,
            Need::Dynamics,
            of("retag"),
            of("data-map"),
        ]
    }

    /// Without a fault: the data map's score worked out anew, minus the host's, plus the text's length.
    fn score(&self, Context { view, evidence, .. }: &Context) -> Result<Scores> {
        let (given, theirs) = (evidence.dynamics()?.given(), evidence.scores("data-map")?);
        let score = |(index, instance)| {
            let ours = 1.0 - f64::from(given.column(index).mean().unwrap_or(0.0));
            ours - theirs[index] + view.surface(instance).len() as f64
        };
        match self.0.as_str() {
            "panic" => panic!("on purpose"),
            "short" => Ok(vec![0.0].into()),
            "nan" => Ok(vec![f64::NAN; view.len()].into()),
            _ => Ok(view.instances().iter().enumerate().map(score).collect()),
        }
    }
}

aed_core::register!(DetectorSpec {
    name: "faulty",
    summary: "Fails on request",
    reference: "",
    tasks: Task::ALL,
    settings: &[Setting { name: "fault", default: "none", help: "panic, short or nan" }],
    build: |settings| Ok(Detector::scorer(Faulty(settings.text("fault")?.to_owned()))),
});

aed_plugin::export!();
