//! The plug-in against `separate live --pipe`, on real speech. `.ci/ladspa` installs the hosts and runs these.

mod hosts;
#[allow(unsafe_code, reason = "it calls the C interface")]
mod interface;
mod rig;
