//! New files of lines and cells.

use aed_core::Task;

use super::Writer;
use crate::TableWriter;
use crate::error::{Parsed, Problem};
use crate::lines::PREFIX;

impl Writer<'_> {
    /// CoNLL with two columns, or CoNLL-U with the labels as UPOS.
    pub(super) fn columns(&self, is_conllu: bool) -> Parsed<String> {
        let (texts, mut out) = (self.corpus.texts(), String::new());
        let has_documents = texts.documents().nth(1).is_some();
        for document in texts.documents() {
            if has_documents {
                out += if is_conllu { "# newdoc\n" } else { "-DOCSTART-\tO\n\n" };
            }
            for item in document {
                if is_conllu {
                    out += &format!(
                        "# sent_id = {}\n# text = {}\n",
                        item + 1,
                        texts.text(item).replace(['\n', '\r'], " ")
                    );
                }
                for (index, (word, tag)) in texts.words(item).zip(self.tags(item)?).enumerate() {
                    if is_conllu {
                        let tag = if tag.is_empty() { "_" } else { &tag };
                        out += &format!("{}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t_\n", index + 1);
                    } else {
                        out.extend([word, "\t", &tag, "\n"]);
                    }
                }
                out.push('\n');
            }
        }
        Ok(out)
    }

    pub(super) fn fasttext(&self) -> String {
        let mut out = String::new();
        for item in 0..self.corpus.len() {
            out.extend(self.names(item).map(|name| format!("{PREFIX}{name} ")));
            out.extend([&*self.corpus.texts().text(item).replace(['\n', '\r'], " "), "\n"]);
        }
        out
    }

    pub(super) fn table(&self, delimiter: u8) -> Parsed<String> {
        let (corpus, mut bytes) = (self.corpus, Vec::new());
        let mut table = TableWriter::with_delimiter(&mut bytes, delimiter);
        let mut write = |cells: &[&str]| table.row(cells).map_err(Problem::new);
        match corpus.task() {
            Task::Text => write(&["text", "label"])?,
            Task::MultiLabel | Task::Aspect => write(&["text", "labels"])?,
            Task::Token | Task::Span => write(&["sentence_id", "token", "label"])?,
        }
        for item in 0..corpus.len() {
            let text = corpus.texts().text(item);
            match corpus.task() {
                Task::Text => write(&[text, &self.names(item).next().unwrap_or_default()])?,
                Task::MultiLabel | Task::Aspect if !corpus.is_labelled(item) => write(&[text, ""])?,
                Task::MultiLabel | Task::Aspect => write(&[text, &self.classes(item).to_string()])?,
                Task::Token | Task::Span => {
                    let mut tokens = corpus.texts().words(item).zip(self.tags(item)?);
                    tokens.try_for_each(|(word, tag)| write(&[&item.to_string(), word, &tag]))?;
                }
            }
        }
        table.finish().map_err(Problem::new)?;
        String::from_utf8(bytes).map_err(Problem::new)
    }
}
