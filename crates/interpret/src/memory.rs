//! The address space. Each object sits in the middle of a slot of its own, so an address that strays from an object
//! still tells which one it came from.

use std::collections::VecDeque;
use std::ops::Range;

use abreast_base::Span;
use abreast_ir::{Func, Scalar};

use crate::datum::Cell;
use crate::{Fault, FaultKind};

const SLOT_BITS: u32 = 40;
const MIDDLE: u64 = 1 << (SLOT_BITS - 1);
/// Keeps addresses positive as signed numbers.
const SLOTS: usize = 1 << (63 - SLOT_BITS);
/// A slot is used again only after this many more objects have ended, so that dangling pointers are found.
const QUARANTINE: usize = 1 << 14;
const TOTAL_BYTES: u64 = 2 << 30;

/// Where an object comes from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    Nothing,
    Function(Func),
    Named(String),
    Local(Span),
    Heap(Span),
}

struct Object {
    origin: Origin,
    /// Each byte, and which of its bits are unknown, exclusive-or `initial_unknown`. So a new object is all zeros, and
    /// costs nothing until it is touched.
    bytes: Vec<[u8; 2]>,
    initial_unknown: u8,
    /// The slot and the range of another object, if it has those bytes in place of its own.
    window: Option<(usize, Range<usize>)>,
    is_alive: bool,
    is_constant: bool,
}

impl Object {
    fn size(&self) -> usize {
        self.window.as_ref().map_or(self.bytes.len(), |(_, range)| range.len())
    }
}

pub(crate) struct Memory {
    objects: Vec<Object>,
    ended: VecDeque<usize>,
    total_bytes: u64,
}

fn slot(address: u64) -> usize {
    (address >> SLOT_BITS) as usize
}

/// The distance from the start of the object that an address belongs to.
pub(crate) fn offset(address: u64) -> i64 {
    (address % (1 << SLOT_BITS)) as i64 - MIDDLE as i64
}

pub(crate) fn bytes_of(scalar: Scalar) -> u64 {
    scalar.bits().div_ceil(8).into()
}

impl Memory {
    pub fn new() -> Memory {
        let null = Object {
            origin: Origin::Nothing,
            bytes: Vec::new(),
            initial_unknown: 0,
            window: None,
            is_alive: false,
            is_constant: false,
        };
        Memory { objects: vec![null], ended: VecDeque::new(), total_bytes: 0 }
    }

    pub fn allocate(&mut self, origin: Origin, size: u64, zeroed: bool) -> Result<u64, Fault> {
        if size > TOTAL_BYTES - self.total_bytes || self.objects.len() == SLOTS {
            let message = format!("the interpreter's limit is {} GiB in {SLOTS} objects", TOTAL_BYTES >> 30);
            return Err(Fault::new(FaultKind::Limit, format!("no memory for {size} more bytes: {message}")));
        }
        self.total_bytes += size;
        let initial_unknown = if zeroed { 0 } else { u8::MAX };
        let object = Object {
            origin,
            bytes: vec![[0; 2]; size as usize],
            initial_unknown,
            window: None,
            is_alive: true,
            is_constant: false,
        };
        let reused = if self.ended.len() > QUARANTINE { self.ended.pop_front() } else { None };
        let slot = reused.unwrap_or(self.objects.len());
        match self.objects.get_mut(slot) {
            Some(old) => *old = object,
            None => self.objects.push(object),
        }
        Ok(((slot as u64) << SLOT_BITS) + MIDDLE)
    }

    /// An object with bounds of its own, whose bytes are some of another's.
    pub fn window(&mut self, origin: Origin, address: u64, size: u64) -> Result<u64, Fault> {
        let (window, own) = (self.range(address, size, false)?, self.allocate(origin, 0, true)?);
        self.objects[slot(own)].window = Some(window);
        Ok(own)
    }

    /// Ends the life of an object that [`Memory::allocate`] gave.
    pub fn release(&mut self, address: u64) {
        let object = &mut self.objects[slot(address)];
        self.total_bytes -= std::mem::take(&mut object.bytes).len() as u64;
        object.is_alive = false;
        self.ended.push_back(slot(address));
    }

    pub fn make_constant(&mut self, address: u64) {
        self.objects[slot(address)].is_constant = true;
    }

    /// Makes the whole of an object uninitialised again.
    pub fn forget(&mut self, address: u64) {
        let object = &mut self.objects[slot(address)];
        object.bytes.fill([0, !object.initial_unknown]);
    }

    /// The origin of the live object that starts at `address`.
    pub fn origin(&self, address: u64) -> Option<&Origin> {
        self.objects.get(slot(address)).filter(|it| it.is_alive && offset(address) == 0).map(|it| &it.origin)
    }

    /// The slot that has the bytes, and their place there.
    fn range(&self, address: u64, size: u64, is_write: bool) -> Result<(usize, Range<usize>), Fault> {
        let start = offset(address) as u64;
        match (self.objects.get(slot(address)), start.checked_add(size)) {
            (Some(object), Some(end)) if end <= object.size() as u64 && !(is_write && object.is_constant) => {
                let (owner, first) =
                    object.window.as_ref().map_or((slot(address), 0), |(owner, range)| (*owner, range.start));
                Ok((owner, first + start as usize..first + end as usize))
            }
            _ => Err(self.bad_access(address, size, is_write)),
        }
    }

    #[cold]
    fn bad_access(&self, address: u64, size: u64, is_write: bool) -> Fault {
        let access = format!("{} of {size} bytes", if is_write { "write" } else { "read" });
        let fault = |place: String| Fault::new(FaultKind::OutOfBounds, format!("out of bounds: a {access} {place}"));
        let Some(object) = self.objects.get(slot(address)).filter(|it| it.origin != Origin::Nothing) else {
            let pointer = if address < MIDDLE { "a null pointer" } else { "a pointer to no object" };
            return fault(format!("through {pointer}, at {address:#x}"));
        };
        let (name, span) = match &object.origin {
            Origin::Named(name) => (format!("`{name}`"), Span::NONE),
            Origin::Local(span) => ("a local variable".into(), *span),
            Origin::Heap(span) => ("an allocation".into(), *span),
            Origin::Nothing | Origin::Function(_) => ("a function".into(), Span::NONE),
        };
        let fault = match object {
            Object { is_alive: false, .. } => fault(format!("in {name} whose life has ended")),
            Object { is_constant: true, .. } if is_write => fault(format!("in {name}, which is constant")),
            _ => fault(format!("at offset {} of {name}, which has {} bytes", offset(address), object.size())),
        };
        if span == Span::NONE { fault } else { fault.with_note(span, "the memory comes from here") }
    }

    pub fn read(&self, address: u64, scalar: Scalar) -> Result<Cell, Fault> {
        let (owner, range) = self.range(address, bytes_of(scalar), false)?;
        let object = &self.objects[owner];
        let mut cell = Cell::default();
        for [bits, unknown] in object.bytes[range].iter().rev() {
            cell.bits = cell.bits << 8 | u64::from(*bits);
            cell.unknown = cell.unknown << 8 | u64::from(unknown ^ object.initial_unknown);
        }
        if scalar == Scalar::Bool {
            cell = Cell { bits: (cell.bits != 0).into(), unknown: (cell.unknown != 0).into() };
        }
        Ok(cell)
    }

    pub fn write(&mut self, address: u64, scalar: Scalar, mut cell: Cell) -> Result<(), Fault> {
        let (owner, range) = self.range(address, bytes_of(scalar), true)?;
        let object = &mut self.objects[owner];
        for byte in &mut object.bytes[range] {
            *byte = [cell.bits as u8, cell.unknown as u8 ^ object.initial_unknown];
            cell = Cell { bits: cell.bits >> 8, unknown: cell.unknown >> 8 };
        }
        Ok(())
    }

    pub fn read_bytes(&self, address: u64, size: u64) -> Result<Vec<u8>, Fault> {
        let (owner, range) = self.range(address, size, false)?;
        Ok(self.objects[owner].bytes[range].iter().map(|[bits, _]| *bits).collect())
    }

    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.write_with(address, bytes.len() as u64, |index| [bytes[index], 0])
    }

    pub fn fill(&mut self, address: u64, cell: Cell, size: u64) -> Result<(), Fault> {
        self.write_with(address, size, |_| [cell.bits as u8, cell.unknown as u8])
    }

    /// The ranges may overlap.
    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<(), Fault> {
        if size == 0 {
            return Ok(());
        }
        let (owner, range) = self.range(from, size, false)?;
        let source = &self.objects[owner];
        let (bytes, initial_unknown) = (source.bytes[range].to_vec(), source.initial_unknown);
        self.write_with(to, size, |index| [bytes[index][0], bytes[index][1] ^ initial_unknown])
    }

    fn write_with(&mut self, address: u64, size: u64, byte_at: impl Fn(usize) -> [u8; 2]) -> Result<(), Fault> {
        if size == 0 {
            return Ok(());
        }
        let (owner, range) = self.range(address, size, true)?;
        let object = &mut self.objects[owner];
        for (index, byte) in object.bytes[range].iter_mut().enumerate() {
            let [bits, unknown] = byte_at(index);
            *byte = [bits, unknown ^ object.initial_unknown];
        }
        Ok(())
    }
}
