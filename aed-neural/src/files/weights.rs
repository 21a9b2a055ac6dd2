//! Reading and writing safetensors files. A tensor is read when it is asked for, and only then.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use aed_math::vector::vectorised;
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::ModelError;
use crate::kernel::Arithmetic;
use crate::layers::Linear;

/// The metadata entry in which a saved model keeps all that is not a tensor.
const DESCRIPTION: &str = "aed";
const FORMAT_VERSION: u64 = 1;

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub(crate) struct Weights {
    pub file: PathBuf,
    source: Mutex<Box<dyn Source>>,
    header: Metadata,
    data_start: u64,
    fingerprint: AtomicU64,
}

impl Weights {
    pub fn open(file: &Path) -> Result<Self, ModelError> {
        Self::new(file, Box::new(File::open(file).map_err(|error| ModelError::io(file, error))?))
    }

    /// Opens what [`Tensors::save`] wrote for `learner`, and returns its description too.
    pub fn saved<T: DeserializeOwned>(
        bytes: &[u8],
        learner: &str,
    ) -> Result<(Self, T), ModelError> {
        let file = Path::new("the saved model");
        let damaged = |problem: &str| ModelError::damaged(file, problem);
        let weights = Self::new(file, Box::new(Cursor::new(bytes.to_vec())))?;
        let entry = weights.header.metadata().as_ref().and_then(|all| all.get(DESCRIPTION));
        let envelope: Envelope = serde_json::from_str(entry.map_or("", String::as_str))
            .map_err(|_| damaged("it has no description"))?;
        if (envelope.version, envelope.learner.as_str()) != (FORMAT_VERSION, learner) {
            let Envelope { version, learner, .. } = envelope;
            let problem = format!("it is a {learner:?} model of format {version}");
            return Err(ModelError::unsupported(file, problem));
        }
        if envelope.checksum != checksum(&envelope.model, &bytes[weights.data_start as usize..]) {
            return Err(damaged("its checksum is wrong"));
        }
        let model = serde_json::from_str(&envelope.model);
        Ok((weights, model.map_err(|error| ModelError::damaged(file, error))?))
    }

    fn new(file: &Path, mut source: Box<dyn Source>) -> Result<Self, ModelError> {
        let io = |error| ModelError::io(file, error);
        let size = source.seek(SeekFrom::End(0)).map_err(io)?;
        let mut length = [u8::MAX; 8];
        if size >= 8 {
            source.rewind().and_then(|()| source.read_exact(&mut length)).map_err(io)?;
        }
        let data_start = u64::from_le_bytes(length).saturating_add(8);
        if data_start > size {
            return Err(ModelError::damaged(file, "it does not start with a safetensors header"));
        }
        let mut header = vec![0; data_start as usize - 8];
        source.read_exact(&mut header).map_err(io)?;
        let header: Metadata = serde_json::from_slice(&header).map_err(|error| {
            ModelError::damaged(file, format!("its header is invalid: {error}"))
        })?;
        let expected = data_start.saturating_add(header.data_len() as u64);
        if size != expected {
            return Err(ModelError::damaged(file, format!("it has {size} bytes, not {expected}")));
        }
        let (source, fingerprint) = (Mutex::new(source), AtomicU64::new(0));
        Ok(Self { file: file.to_owned(), source, header, data_start, fingerprint })
    }

    /// A hash of the names and values of the whole tensors read so far, in any order.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint.load(Ordering::Relaxed)
    }

    pub fn has(&self, name: &str) -> bool {
        self.header.info(name).is_some()
    }

    /// The first dimension of a tensor.
    pub fn length(&self, name: &str) -> Result<usize, ModelError> {
        Ok(self.info(name)?.shape.first().copied().unwrap_or(0))
    }

    fn info(&self, name: &str) -> Result<&TensorInfo, ModelError> {
        let missing = || ModelError::damaged(&self.file, format!("it has no tensor `{name}`"));
        self.header.info(name).ok_or_else(missing)
    }

    fn check_shape(&self, name: &str, shape: &[usize]) -> Result<(), ModelError> {
        let found = &self.info(name)?.shape;
        if found == shape && (shape.len() == 1 || !shape.contains(&0)) {
            return Ok(());
        }
        let problem =
            format!("`{name}` has the shape {found:?}; the configuration needs {shape:?}");
        Err(ModelError::damaged(&self.file, problem))
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, ModelError> {
        let mut values = Vec::new();
        self.append(name, shape, &mut values).map(|()| values)
    }

    /// Adds a whole tensor to the end of `values`.
    pub fn append(
        &self,
        name: &str,
        shape: &[usize],
        values: &mut Vec<f32>,
    ) -> Result<(), ModelError> {
        self.check_shape(name, shape)?;
        let start = values.len();
        values.resize(start + shape.iter().product::<usize>(), 0.0);
        self.fill(name, 0, &mut values[start..])?;
        let hash =
            xxh3_64_with_seed(bytemuck::cast_slice(&values[start..]), xxh3_64(name.as_bytes()));
        self.fingerprint.fetch_add(hash, Ordering::Relaxed);
        Ok(())
    }

    /// Some rows of a matrix.
    pub fn rows(
        &self,
        name: &str,
        shape: [usize; 2],
        rows: &[u32],
    ) -> Result<Vec<f32>, ModelError> {
        self.check_shape(name, &shape)?;
        let mut values = vec![0.0; rows.len() * shape[1]];
        let mut rest = &mut values[..];
        for run in rows.chunk_by(|a, b| a + 1 == *b) {
            let (target, later) = rest.split_at_mut(run.len() * shape[1]);
            self.fill(name, run[0] as usize * shape[1], target)?;
            rest = later;
        }
        Ok(values)
    }

    /// A layer of as many outputs as the file gives it, for prediction only.
    pub fn linear(
        &self,
        name: &str,
        inputs: usize,
        arithmetic: Arithmetic,
    ) -> Result<Linear, ModelError> {
        let (weights, bias) = (format!("{name}.weight"), format!("{name}.bias"));
        let outputs = self.length(&weights)?;
        let weights = self.read(&weights, &[outputs, inputs])?;
        let bias = if self.has(&bias) { self.read(&bias, &[outputs])? } else { vec![0.0; outputs] };
        Ok(Linear::frozen(arithmetic, &weights, bias))
    }

    /// Reads a tensor's values from number `first` on.
    fn fill(&self, name: &str, first: usize, target: &mut [f32]) -> Result<(), ModelError> {
        let info = self.info(name)?;
        let read = |bytes: &mut [u8]| {
            let offset = info.data_offsets.0 + first * info.dtype.bitsize() / 8;
            let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
            let start = source.seek(SeekFrom::Start(self.data_start + offset as u64));
            start
                .and_then(|_| source.read_exact(bytes))
                .map_err(|error| ModelError::io(&self.file, error))
        };
        let widen: fn([u8; 2]) -> f32 = match info.dtype {
            Dtype::F32 => {
                read(bytemuck::cast_slice_mut(target))?;
                return self.check_finite(name, target);
            }
            Dtype::F16 => |bytes| f16::from_le_bytes(bytes).to_f32(),
            Dtype::BF16 => |bytes| bf16::from_le_bytes(bytes).to_f32(),
            other => {
                let problem = format!("`{name}` holds {other} values, not F32, F16 or BF16");
                return Err(ModelError::unsupported(&self.file, problem));
            }
        };
        let mut halves = vec![[0; 2]; target.len()];
        read(halves.as_flattened_mut())?;
        target.iter_mut().zip(halves).for_each(|(value, bytes)| *value = widen(bytes));
        self.check_finite(name, target)
    }

    fn check_finite(&self, name: &str, values: &[f32]) -> Result<(), ModelError> {
        // No trained weight comes near this bound, and random bytes soon pass it.
        let sound = vectorised(
            #[inline(always)]
            || values.iter().fold(true, |sound, value| sound & (value.abs() < 1e9)),
        );
        let problem = || format!("`{name}` holds NaN or absurdly large values");
        if sound { Ok(()) } else { Err(ModelError::damaged(&self.file, problem())) }
    }
}

/// What surrounds the description of every saved model.
#[derive(Serialize, serde::Deserialize)]
struct Envelope {
    version: u64,
    learner: String,
    checksum: u64,
    model: String,
}

fn checksum(description: &str, data: &[u8]) -> u64 {
    xxh3_64_with_seed(data, xxh3_64(description.as_bytes()))
}

/// Shapes and values by name, to be written.
#[derive(Default)]
pub(crate) struct Tensors(pub BTreeMap<String, (Vec<usize>, Vec<f32>)>);

impl Tensors {
    pub fn add(&mut self, name: &str, values: Vec<f32>) {
        self.0.insert(name.to_owned(), (vec![values.len()], values));
    }

    pub fn add_rows(&mut self, name: &str, values: Vec<f32>, width: usize) {
        self.0.insert(name.to_owned(), (vec![values.len() / width, width], values));
    }

    pub fn add_linear(&mut self, name: &str, weights: &[f32], bias: &[f32]) {
        self.add_rows(&format!("{name}.weight"), weights.to_vec(), weights.len() / bias.len());
        self.add(&format!("{name}.bias"), bias.to_vec());
    }

    /// A safetensors file with a versioned description of `learner`'s model in its metadata.
    pub fn save(&self, learner: &str, description: &impl Serialize) -> aed_core::Result<Vec<u8>> {
        let model = serde_json::to_string(description).map_err(aed_core::Error::other)?;
        // The format stores tensors of one type in the order of their names.
        let mut hash = xxhash_rust::xxh3::Xxh3::with_seed(xxh3_64(model.as_bytes()));
        self.0.values().for_each(|(_, values)| hash.update(bytemuck::cast_slice(values)));
        let (version, learner, checksum) = (FORMAT_VERSION, learner.to_owned(), hash.digest());
        let envelope = serde_json::to_string(&Envelope { version, learner, checksum, model });
        self.to_bytes(envelope.map_err(aed_core::Error::other)?).map_err(aed_core::Error::other)
    }

    pub fn to_bytes(&self, description: String) -> Result<Vec<u8>, safetensors::SafeTensorError> {
        let views = self.0.iter().map(|(name, (shape, values))| {
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))
                .map(|view| (name, view))
        });
        let views: Vec<_> = views.collect::<Result<_, _>>()?;
        safetensors::serialize(views, Some([(DESCRIPTION.to_owned(), description)].into()))
    }
}
