//! Detectors in shared libraries, behind the versioned C boundary of `include/aed_plugin.h`.
//!
//! A crate that [registers](aed_core::register) detectors becomes a plugin with
//! `crate-type = ["cdylib"]` and one line:
//!
//! ```
//! aed_plugin::export!();
//! ```
//!
//! A host calls [`load`], and adds the detectors to its registry.

// This crate is the boundary: every pointer that crosses it is read or made here.
#![allow(unsafe_code)]

pub mod abi;
#[doc(hidden)]
pub mod guest;
#[cfg(feature = "load")]
mod host;

#[cfg(feature = "load")]
pub use host::{LoadError, load};

/// Exports every detector that is registered in this shared library.
#[macro_export]
macro_rules! export {
    () => {
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn aed_plugin_abi_version() -> u32 {
                $crate::abi::VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn aed_plugin() -> *const $crate::abi::Plugin {
                $crate::guest::table()
            }
        };
    };
}
