//! The root disk, which can grow and can change in no other way.

use super::context::Context;
use super::hold::{Edit, hold};
use crate::aws::ec2::RootDisk;
use crate::problem::{Parsed, Reason};
use crate::spec::Parameter;
use crate::upbox::observe::{DiskWriter, ObservedInstance};

/// `None` leaves the block out, as upstream does.
pub fn disk(cx: &Context, built: Option<&ObservedInstance>) -> Parsed<Option<RootDisk>> {
    let (encrypted, volume_size) = (encryption(cx, built), size(cx, built));
    let disk = RootDisk {
        encrypted: encrypted?,
        volume_size: volume_size?,
    };
    Ok((disk != RootDisk::default()).then_some(disk))
}

fn encryption(cx: &Context, built: Option<&ObservedInstance>) -> Parsed<Option<bool>> {
    // `false` is left out: in an account that encrypts by default, it would differ for ever.
    let wanted = cx.spec.encrypt_disk.map(|it| it.filter(|&on| on));
    let Some(instance) = built else { return wanted };
    let sent = match instance.disk_writer {
        DiskWriter::Function => instance.disk.encrypted,
        DiskWriter::Provider if wanted != Ok(Some(true)) => None,
        DiskWriter::Provider | DiskWriter::FunctionAndLaterStep => {
            instance.disk.encrypted.filter(|&on| on)
        }
    };
    let compare = |wanted: &Option<bool>, &sent: &Option<bool>| {
        Edit::none_if(match wanted {
            Some(_) => [sent, instance.in_aws.disk.encrypted].contains(&Some(true)),
            // If a later step writes to the block, it may be the one that asks for encryption.
            None => sent != Some(true) || instance.disk_writer != DiskWriter::Function,
        })
    };
    hold(cx, Parameter::EncryptDisk, wanted, Some(sent), compare)
}

fn size(cx: &Context, built: Option<&ObservedInstance>) -> Parsed<Option<u32>> {
    let Some(instance) = built else {
        return cx.spec.disk_gib;
    };
    let Ok(wanted) = cx.spec.disk_gib else {
        let is_ours = instance.disk_writer != DiskWriter::Provider;
        return Ok(instance.disk.volume_size.filter(|_| is_ours));
    };
    let sent = match (instance.disk_writer, wanted) {
        (DiskWriter::Function, _) | (DiskWriter::FunctionAndLaterStep, Some(_)) => {
            instance.disk.volume_size
        }
        _ => None,
    };
    let present = match instance.in_aws.disk.volume_size {
        // A size that AWS has refused can be taken back.
        Some(size) if instance.resource.failure.is_some() => Some(size),
        size => size.max(instance.disk.volume_size),
    };
    // Only the status gives the size of a disk that the image chose, and a backup has no status.
    if wanted.is_some() && present.is_none() && instance.resource.id.is_none() {
        let message =
            "waits until the provider has read the disk's present size; nothing needs to be done";
        cx.report(Reason::EditPostponed, Parameter::DiskGiB, message);
        return Ok(None);
    }
    let compare = |wanted: &Option<u32>, sent: &Option<u32>| match wanted {
        Some(_) => Edit::in_place_if(*wanted >= present),
        None => Edit::none_if(sent.is_none()),
    };
    hold(cx, Parameter::DiskGiB, Ok(wanted), Some(sent), compare)
}
