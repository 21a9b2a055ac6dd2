use aed_core::{FaultKind, Flags, NO_LABEL, Task, View};

/// Flags the instances that overlap a fault of one kind, suggesting what the fault expects if that
/// is a label of the view. An unannotated candidate span has no tags that could be at fault.
pub(crate) fn flag(view: &View, kind: FaultKind) -> Flags {
    let (mut flagged, mut suggestions) = (vec![false; view.len()], vec![NO_LABEL; view.len()]);
    let items = view.by_item();
    for fault in view.faults().iter().filter(|f| f.kind == kind && (f.item as usize) < items.len())
    {
        for row in items.range(fault.item as usize) {
            let instance = view.instances()[row];
            let is_candidate = view.task() == Task::Span && instance.label == 0;
            if !is_candidate && instance.target.overlaps(fault.target) {
                flagged[row] = true;
                suggestions[row] = view.label_set().id(&fault.expected).unwrap_or(NO_LABEL);
            }
        }
    }
    Flags { flagged, suggestions: Some(suggestions), scores: None }
}
