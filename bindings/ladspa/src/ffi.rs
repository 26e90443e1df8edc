//! The C interface of LADSPA 1.1, as `ladspa.h` declares it.
//!
//! A host passes back only descriptors and handles that it got here, uses a handle on one thread at a time, and keeps
//! each connected port valid during `run`. All that is unsafe below rests on those rules.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr;

use separate::live::Filter;
use separate::workflow::PluginSetup;

use crate::instance::Instance;

const PROPERTY_HARD_RT_CAPABLE: c_int = 0x4;
const PORT_INPUT: c_int = 0x1;
const PORT_OUTPUT: c_int = 0x2;
const PORT_CONTROL: c_int = 0x4;
const PORT_AUDIO: c_int = 0x8;
const HINT_BOUNDED: c_int = 0x1 | 0x2;
const HINT_DEFAULT_MINIMUM: c_int = 0x40;
const HINT_DEFAULT_MIDDLE: c_int = 0xc0;
const HINT_DEFAULT_0: c_int = 0x200;

/// Hosts store these numbers, and the order of the ports, in their users' projects. Neither may change.
const FIRST_ID: c_ulong = 0x5e_9a01;
const PORTS: usize = 5;
const PORT_NAMES: [*const c_char; PORTS] =
    [c"Input".as_ptr(), c"Output".as_ptr(), c"Strength".as_ptr(), c"Others (dB)".as_ptr(), c"latency".as_ptr()];
const PORT_KINDS: [c_int; PORTS] = [
    PORT_INPUT | PORT_AUDIO,
    PORT_OUTPUT | PORT_AUDIO,
    PORT_INPUT | PORT_CONTROL,
    PORT_INPUT | PORT_CONTROL,
    PORT_OUTPUT | PORT_CONTROL,
];
const PORT_RANGES: [Range; PORTS] = [
    Range { hints: 0, lower: 0.0, upper: 0.0 },
    Range { hints: 0, lower: 0.0, upper: 0.0 },
    Range { hints: HINT_BOUNDED | HINT_DEFAULT_MIDDLE, lower: 0.0, upper: 1.0 },
    Range { hints: HINT_BOUNDED | HINT_DEFAULT_MINIMUM, lower: Filter::SILENT_DB, upper: 0.0 },
    // SoX wants a default for every control that it is given no value for, even an output.
    Range { hints: HINT_DEFAULT_0, lower: 0.0, upper: 0.0 },
];

static DESCRIPTORS: [Descriptor; PluginSetup::SLOTS] = [
    descriptor(0, c"separate_1", c"Separate 1: keep one source"),
    descriptor(1, c"separate_2", c"Separate 2: keep one source"),
    descriptor(2, c"separate_3", c"Separate 3: keep one source"),
    descriptor(3, c"separate_4", c"Separate 4: keep one source"),
];

/// `LADSPA_PortRangeHint`
#[repr(C)]
struct Range {
    hints: c_int,
    lower: f32,
    upper: f32,
}

/// `LADSPA_Descriptor`
#[repr(C)]
pub struct Descriptor {
    unique_id: c_ulong,
    label: *const c_char,
    properties: c_int,
    name: *const c_char,
    maker: *const c_char,
    copyright: *const c_char,
    port_count: c_ulong,
    port_descriptors: *const c_int,
    port_names: *const *const c_char,
    port_range_hints: *const Range,
    implementation_data: *mut c_void,
    pub instantiate: unsafe extern "C" fn(*const Descriptor, c_ulong) -> *mut c_void,
    pub connect_port: unsafe extern "C" fn(*mut c_void, c_ulong, *mut f32),
    pub activate: unsafe extern "C" fn(*mut c_void),
    pub run: unsafe extern "C" fn(*mut c_void, c_ulong),
    run_adding: Option<unsafe extern "C" fn(*mut c_void, c_ulong)>,
    set_run_adding_gain: Option<unsafe extern "C" fn(*mut c_void, f32)>,
    deactivate: Option<unsafe extern "C" fn(*mut c_void)>,
    pub cleanup: unsafe extern "C" fn(*mut c_void),
}

// SAFETY: a descriptor points only at constants.
unsafe impl Sync for Descriptor {}

/// What a `LADSPA_Handle` points at.
struct Handle {
    instance: Instance,
    ports: [*mut f32; PORTS],
}

const fn descriptor(index: c_ulong, label: &'static CStr, name: &'static CStr) -> Descriptor {
    Descriptor {
        unique_id: FIRST_ID + index,
        label: label.as_ptr(),
        properties: PROPERTY_HARD_RT_CAPABLE,
        name: name.as_ptr(),
        maker: c"separate".as_ptr(),
        copyright: c"MIT".as_ptr(),
        port_count: PORTS as c_ulong,
        port_descriptors: PORT_KINDS.as_ptr(),
        port_names: PORT_NAMES.as_ptr(),
        port_range_hints: PORT_RANGES.as_ptr(),
        implementation_data: ptr::null_mut(),
        instantiate,
        connect_port,
        activate,
        run,
        run_adding: None,
        set_run_adding_gain: None,
        deactivate: None,
        cleanup,
    }
}

/// The one symbol that a host looks for. It counts up from zero until it gets a null pointer.
#[unsafe(no_mangle)]
pub extern "C" fn ladspa_descriptor(index: c_ulong) -> Option<&'static Descriptor> {
    DESCRIPTORS.get(index as usize)
}

unsafe extern "C" fn instantiate(descriptor: *const Descriptor, rate: c_ulong) -> *mut c_void {
    // SAFETY: it is one of ours.
    let slot = 1 + (unsafe { (*descriptor).unique_id } - FIRST_ID) as usize;
    let instance = Instance::new(slot, u32::try_from(rate as usize).unwrap_or(u32::MAX));
    Box::into_raw(Box::new(Handle { instance, ports: [ptr::null_mut(); PORTS] })).cast()
}

unsafe extern "C" fn connect_port(handle: *mut c_void, port: c_ulong, data: *mut f32) {
    // SAFETY: the handle is ours, and nothing else is using it.
    let Handle { ports, .. } = unsafe { &mut *handle.cast() };
    if let Some(port) = ports.get_mut(port as usize) {
        *port = data;
    }
}

unsafe extern "C" fn activate(handle: *mut c_void) {
    // SAFETY: the handle is ours, and nothing else is using it.
    unsafe { &mut *handle.cast::<Handle>() }.instance.reset();
}

unsafe extern "C" fn run(handle: *mut c_void, count: c_ulong) {
    // SAFETY: the handle is ours, and nothing else is using it.
    let Handle { instance, ports } = unsafe { &mut *handle.cast() };
    let [input, output, strength, others_db, latency] = *ports;
    // SAFETY: a control is null or points at one number.
    let [strength, others_db] = [strength, others_db].map(|control| unsafe { control.as_ref() }.copied());
    let samples = if input.is_null() || output.is_null() {
        &mut []
    } else {
        // SAFETY: both hold `count` samples. They may be one buffer, so only the output becomes a slice, after the copy.
        unsafe {
            ptr::copy(input, output, count as usize);
            std::slice::from_raw_parts_mut(output, count as usize)
        }
    };
    let late = instance.run(samples, strength, others_db);
    // SAFETY: a control is null or points at one number.
    if let Some(latency) = unsafe { latency.as_mut() } {
        *latency = late as f32;
    }
}

unsafe extern "C" fn cleanup(handle: *mut c_void) {
    // SAFETY: the handle came from `Box::into_raw`, and the host is done with it.
    drop(unsafe { Box::from_raw(handle.cast::<Handle>()) });
}
