//! One direction of the recurrence, over a batch of sentences without padding.

use std::cmp::Reverse;
use std::ops::Range;

use aed_math::random::Rng;
use aed_math::vector::{add_scaled, vectorised};

use crate::kernel::Arithmetic;
use crate::kernel::activation::{sigmoid, tanh};
use crate::layers::{Linear, sized};

/// Both layers give the input, forget, cell and output gates, in that order.
#[derive(Clone)]
pub(super) struct Lstm {
    pub input: Linear,
    /// Its bias is unused.
    pub recurrent: Linear,
}

/// One pass. Rows are in order of time, and within a time the longest sentence comes first, so
/// the sentences that go on are always the first rows of the time before.
#[derive(Default)]
pub(super) struct LstmTape {
    /// The word of the batch in each row.
    pub order: Vec<usize>,
    /// The rows of each time.
    times: Vec<Range<usize>>,
    /// After the backward pass, their gradient.
    pub inputs: Vec<f32>,
    /// After the backward pass, the gradient of what they were made from.
    gates: Vec<f32>,
    cells: Vec<f32>,
    pub states: Vec<f32>,
}

impl LstmTape {
    fn arrange(&mut self, sentences: &[Range<usize>], reversed: bool) {
        let mut sentences = sentences.to_vec();
        sentences.sort_by_key(|words| Reverse(words.len()));
        self.order.clear();
        self.times.clear();
        for time in 0..sentences.first().map_or(0, Range::len) {
            let (start, running) =
                (self.order.len(), sentences.iter().take_while(|words| words.len() > time));
            let word = |words: &Range<usize>| {
                if reversed { words.end - 1 - time } else { words.start + time }
            };
            self.order.extend(running.map(word));
            self.times.push(start..self.order.len());
        }
    }

    /// The rows that lead to those of `time`; none at the start.
    fn before(&self, time: usize) -> Range<usize> {
        let start = time.checked_sub(1).map(|earlier| self.times[earlier].start);
        start.map_or(0..0, |start| start..start + self.times[time].len())
    }
}

fn times(rows: &Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}

impl Lstm {
    pub fn random(arithmetic: Arithmetic, inputs: usize, hidden: usize, rng: &mut Rng) -> Self {
        let mut layer = |inputs: usize| {
            Linear::random(arithmetic, [4 * hidden, inputs], (inputs as f32).sqrt().recip(), rng)
        };
        let (mut input, recurrent) = (layer(inputs), layer(hidden));
        // An open forget gate lets the first gradients travel far.
        input.bias.values[hidden..2 * hidden].fill(1.0);
        Self { input, recurrent }
    }

    /// Reads the sentences, each a run of rows of `inputs`, and leaves the states on the tape.
    pub fn forward(
        &self,
        inputs: &[f32],
        sentences: &[Range<usize>],
        reversed: bool,
        tape: &mut LstmTape,
    ) {
        let (width, hidden) = (self.input.inputs(), self.recurrent.inputs());
        tape.arrange(sentences, reversed);
        tape.inputs.clear();
        tape.order
            .iter()
            .for_each(|word| tape.inputs.extend_from_slice(&inputs[word * width..][..width]));
        self.input.forward(&tape.inputs, &mut tape.gates);
        sized(&mut tape.cells, tape.order.len() * hidden).fill(0.0);
        sized(&mut tape.states, tape.order.len() * hidden);
        for time in 0..tape.times.len() {
            let (before, rows) =
                (times(&tape.before(time), hidden), times(&tape.times[time], hidden));
            let gates = &mut tape.gates[times(&rows, 4)];
            if time > 0 {
                self.recurrent.add_forward(&tape.states[before.clone()], gates);
                tape.cells.copy_within(before, rows.start);
            }
            let (cells, states) = (&mut tape.cells[rows.clone()], &mut tape.states[rows]);
            let rows = cells.chunks_exact_mut(hidden).zip(states.chunks_exact_mut(hidden));
            vectorised(
                #[inline(always)]
                || {
                    for (gates, (cell, state)) in gates.chunks_exact_mut(4 * hidden).zip(rows) {
                        let [input, forget, new, output] = quarters(gates);
                        step(input, forget, new, output, cell, state);
                    }
                },
            );
        }
    }

    /// From the gradient of the states, in the tape's order, to that of the weights and inputs.
    pub fn backward(&mut self, states: &mut [f32], tape: &mut LstmTape) {
        let hidden = self.recurrent.inputs();
        let (zeros, mut carried) =
            (vec![0.0; hidden], vec![0.0; tape.times.first().map_or(0, Range::len) * hidden]);
        for time in (0..tape.times.len()).rev() {
            let (before, rows) =
                (times(&tape.before(time), hidden), times(&tape.times[time], hidden));
            let gates = &mut tape.gates[times(&rows, 4)];
            let earlier = tape.cells[before.clone()]
                .chunks_exact(hidden)
                .chain(std::iter::repeat(&zeros[..]));
            let cells = earlier.zip(tape.cells[rows.clone()].chunks_exact(hidden));
            let gradients = states[rows].chunks_exact(hidden).zip(carried.chunks_exact_mut(hidden));
            let rows = gates.chunks_exact_mut(4 * hidden).zip(cells).zip(gradients);
            vectorised(
                #[inline(always)]
                || {
                    for ((gates, cells), (state, carried)) in rows {
                        let [input, forget, new, output] = quarters(gates);
                        step_backward(input, forget, new, output, cells, state, carried);
                    }
                },
            );
            if time > 0 {
                self.recurrent.add_backward(gates, &mut states[before]);
            }
        }
        let pairs = (1..tape.times.len()).map(|time| {
            let gates = &tape.gates[times(&tape.times[time], 4 * hidden)];
            (gates, &tape.states[times(&tape.before(time), hidden)])
        });
        self.recurrent.gather_weights(&Vec::from_iter(pairs));
        self.input.gather(&[(&tape.gates, &tape.inputs)]);
        self.input.backward(&tape.gates, &mut tape.inputs);
    }
}

/// Adds each of the tape's `rows` to the row of its word in `target`, from `column` on.
pub(super) fn add_by_word(order: &[usize], rows: &[f32], target: &mut [f32], column: usize) {
    let (Some(own), Some(width)) =
        (rows.len().checked_div(order.len()), target.len().checked_div(order.len()))
    else {
        return;
    };
    for (word, row) in order.iter().zip(rows.chunks_exact(own)) {
        add_scaled(&mut target[word * width + column..], 1.0, row);
    }
}

#[inline(always)]
fn quarters(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let mut parts = gates.chunks_exact_mut(gates.len() / 4);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// Activates the gates in place, and advances the cell and the state.
#[inline(always)]
fn step(
    input: &mut [f32],
    forget: &mut [f32],
    new: &mut [f32],
    output: &mut [f32],
    cell: &mut [f32],
    state: &mut [f32],
) {
    let gates = input.iter_mut().zip(forget).zip(new.iter_mut().zip(output));
    for (((input, forget), (new, output)), (cell, state)) in gates.zip(cell.iter_mut().zip(state)) {
        (*input, *forget, *output) = (sigmoid(*input).0, sigmoid(*forget).0, sigmoid(*output).0);
        *new = tanh(*new).0;
        *cell = *forget * *cell + *input * *new;
        *state = *output * tanh(*cell).0;
    }
}

/// Replaces the gates with the gradient before their activation. `cells` are those before and
/// after the step, and `carried` turns from the gradient of the later into that of the earlier.
#[inline(always)]
fn step_backward(
    input: &mut [f32],
    forget: &mut [f32],
    new: &mut [f32],
    output: &mut [f32],
    cells: (&[f32], &[f32]),
    state: &[f32],
    carried: &mut [f32],
) {
    let gates = input.iter_mut().zip(forget).zip(new.iter_mut().zip(output));
    let values = cells.0.iter().zip(cells.1).zip(state.iter().zip(carried));
    for (((input, forget), (new, output)), ((earlier, later), (state, carried))) in
        gates.zip(values)
    {
        let (squashed, slope) = tanh(*later);
        let cell = *carried + state * *output * slope;
        // A gradient that has faded away would go on as subnormal numbers, which are slow.
        let cell = if cell.abs() < 1e-20 { 0.0 } else { cell };
        *carried = cell * *forget;
        (*input, *new) =
            (cell * *new * *input * (1.0 - *input), cell * *input * (1.0 - *new * *new));
        *forget *= cell * earlier * (1.0 - *forget);
        *output *= state * squashed * (1.0 - *output);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{REFERENCE, assert_digest, pattern};

    #[test]
    fn both_directions_match_pytorch() {
        for (reversed, expected) in
            [false, true].into_iter().zip(REFERENCE["lstm"].as_array().unwrap().chunks(4))
        {
            let input =
                Linear::new(Arithmetic::F32, pattern("weight_ih", 60), pattern("bias_ih_l", 20));
            let recurrent = Linear::new(Arithmetic::F32, pattern("weight_hh", 100), vec![0.0; 20]);
            let (mut lstm, mut tape) = (Lstm { input, recurrent }, LstmTape::default());
            let (mut states, mut inputs, loss) = ([0.0; 45], [0.0; 27], pattern("loss", 45));
            lstm.forward(&pattern("inputs", 27), &[0..2, 2..6, 6..9], reversed, &mut tape);
            add_by_word(&tape.order, &tape.states, &mut states, 0);
            let rows = Vec::from_iter(tape.order.iter().map(|word| &loss[5 * word..][..5]));
            lstm.backward(&mut rows.concat(), &mut tape);
            add_by_word(&tape.order, &tape.inputs, &mut inputs, 0);
            let found = [
                &states[..],
                &inputs,
                lstm.input.weights.gradient(),
                lstm.recurrent.weights.gradient(),
            ];
            found
                .into_iter()
                .zip(expected)
                .for_each(|(found, expected)| assert_digest(found, expected, 1e-5));
        }
    }
}
