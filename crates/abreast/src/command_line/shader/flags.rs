//! The flags that only shaders take.

use std::path::PathBuf;

use crate::shader::{Overlap, ResourceSettings, Settings};

use super::request::Request;
use super::selector::Selector;
use crate::command_line::flag::Form::{Switch, Value};
use crate::command_line::flag::{Group, flags};
use crate::command_line::invocation::Invocation;
use crate::command_line::words::number;

pub static COMPILING: Group = Group {
    title: "Shaders",
    is_for_run: false,
    flags: flags! {
        "--width", Value("{4,8,16,32,64}"), "The size of a subgroup (default: the target's, or if unseen the cheapest)",
            |it, width| request(it, "--width").width = Some(number(width)?);
        "--spec", Value("ID=VALUE"), "Set a specialization constant or an override, by its id or name", |it, text| {
            let (key, value) = assignment(text)?;
            settings(it, "--spec").constants.insert(key.into(), value.into())
        };
        "--unchecked", Switch, "Leave out the tests that keep accesses in bounds",
            |it, _| settings(it, "--unchecked").unchecked = true;
        "--distinct-descriptors", Switch, "Promise that resources do not overlap; addresses may still lead into them",
            |it, _| settings(it, "--distinct-descriptors").overlap = Overlap::ByAddress;
        "--entry-point", Value("NAME"), "Compile this entry point (default: `main`, or the only one)",
            |it, name| settings(it, "--entry-point").entry = Some(name.into());
        "--function-name", Value("NAME"), "Name the C function (default: after the file)", |it, name| {
            request(it, "--function-name");
            it.options.shader.name = Some(name.into())
        };
        "--samples", Value("[RESOURCE=]COUNT"), "The samples in a pixel (default: 1), or in an array of multisampled images", |it, text| {
            if text.contains('=') {
                let (resource, count) = resource(it, "--samples", text)?;
                resource.samples = Some(number(count)?)
            } else {
                settings(it, "--samples").samples = Some(number(text)?)
            }
        };
        "--format", Value("RESOURCE=FORMAT"), "The format of an image that declares none, such as rgba8", |it, text| {
            let (resource, format) = resource(it, "--format", text)?;
            resource.format = Some(format.parse()?)
        };
        "--sampler", Value("RESOURCE=FILTER[,WRAP[,COMPARE]]"), "nearest or linear; clamp, repeat, mirror or border; less, equal and so on (default: linear,clamp,less-equal)", |it, text| {
            let (resource, words) = resource(it, "--sampler", text)?;
            resource.sampler = Some(words.parse()?)
        };
        "--levels", Value("RESOURCE=COUNT"), "The levels of an image (default: those that are bound, or 1)", |it, text| {
            let (resource, count) = resource(it, "--levels", text)?;
            resource.levels = Some(number(count)?)
        };
        "--descriptors", Value("RESOURCE=COUNT"), "The length of an array of descriptors that declares none", |it, text| {
            let (resource, count) = resource(it, "--descriptors", text)?;
            resource.length = Some(number(count)?)
        };
    },
};

pub static RUNNING: Group = Group {
    title: "abreast run SHADER",
    is_for_run: true,
    flags: flags! {
        "--groups", Value("X[,Y[,Z]]"), "The workgroups to dispatch", |it, text| request(it, "--groups").groups = Some(sides(text, ',')?);
        "--bind", Value("RESOURCE=FILE"), "Fill a resource, named or as SET.BINDING, from raw bytes, .npy or .png",
            |it, text| request(it, "--bind").inputs.push(transfer(text)?);
        "--save", Value("RESOURCE=FILE"), "Write a resource afterwards", |it, text| request(it, "--save").outputs.push(transfer(text)?);
        "--push", Value("FILE"), "The push constants", |it, path| request(it, "--push").inputs.push(("push".parse()?, path.into()));
        "--size", Value("WxH[xD]"), "The pixels to draw, and the size of images that are raw or only saved",
            |it, text| request(it, "--size").size = Some(sides(text, 'x')?);
        "--save-image", Value("FILE"), "Write what a fragment shader draws", |it, path| request(it, "--save-image").image = Some(path.into());
        "--repeat", Value("COUNT"), "Run COUNT times from the same inputs, and print the least time",
            |it, count| request(it, "--repeat").repeats = Some(number::<std::num::NonZeroU32>(count)?.get());
    },
};

fn request<'a>(invocation: &'a mut Invocation, flag: &'static str) -> &'a mut Request {
    invocation.shader.flag = Some(flag);
    &mut invocation.shader
}

fn settings<'a>(invocation: &'a mut Invocation, flag: &'static str) -> &'a mut Settings {
    invocation.shader.flag = Some(flag);
    &mut invocation.options.shader.settings
}

/// The settings of the resource that `text` assigns to, and what it assigns.
fn resource<'a, 't>(
    invocation: &'a mut Invocation,
    flag: &'static str,
    text: &'t str,
) -> Result<(&'a mut ResourceSettings, &'t str), String> {
    let (name, value) = assignment(text)?;
    Ok((settings(invocation, flag).resources.entry(name.into()).or_default(), value))
}

fn assignment(text: &str) -> Result<(&str, &str), String> {
    text.split_once('=').ok_or_else(|| format!("`{text}` has no `=`"))
}

fn transfer(text: &str) -> Result<(Selector, PathBuf), String> {
    let (selector, path) = assignment(text)?;
    Ok((selector.parse()?, path.into()))
}

/// One to three numbers; those that are left out are 1.
fn sides(text: &str, separator: char) -> Result<[u32; 3], String> {
    match text.split(separator).map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err(format!("`{text}` has more than three numbers")),
    }
}
