//! PNG files. Any is read as RGBA of 8 or 16 bits, with no conversion of its colours.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::contents::{Contents, Memory, Number, Shape};

pub fn decode(file: &[u8]) -> Result<Contents, String> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let mut stored = Memory::zeroed(reader.output_buffer_size().map_or(u128::MAX, |size| size as u128))?;
    let frame = reader.next_frame(&mut stored).map_err(|error| error.to_string())?;

    let bytes = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
    let sources = if frame.color_type == ColorType::GrayscaleAlpha { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
    let mut rgba = Memory::zeroed(u128::from(frame.width) * u128::from(frame.height) * 4 * bytes as u128)?;
    for (old, new) in stored.chunks_exact(frame.color_type.samples() * bytes).zip(rgba.chunks_exact_mut(4 * bytes)) {
        for (source, channel) in sources.into_iter().zip(new.chunks_exact_mut(bytes)) {
            channel.copy_from_slice(&old[source * bytes..][..bytes]);
            channel.reverse();
        }
    }
    let shape = Shape {
        number: Number { bytes, ..Number::BYTE },
        lengths: vec![frame.height as usize, frame.width as usize, 4],
    };
    Ok(Contents { bytes: rgba, shape: Some(shape), is_whole: false, is_picture: true })
}

/// One channel is grey. Numbers other than unsigned ones of 16 bits become bytes.
pub fn encode(contents: &Contents) -> Result<Vec<u8>, String> {
    let ([width, height, _], channels) =
        contents.as_image(2).ok_or("it is not a 2D image; give a buffer's size with `--size`")?;
    let wide = Number { bytes: 2, ..Number::BYTE };
    let is_wide = contents.shape.as_ref().is_some_and(|shape| shape.number == wide);
    let (number, depth) = if is_wide { (wide, BitDepth::Sixteen) } else { (Number::BYTE, BitDepth::Eight) };
    let colour = if channels == 1 { ColorType::Grayscale } else { ColorType::Rgba };
    let mut samples = contents.convert(channels, number, colour.samples(), contents.is_whole)?;
    samples.chunks_exact_mut(number.bytes).for_each(<[u8]>::reverse);

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&samples).and_then(|()| writer.finish()));
    written.map_err(|error| error.to_string())?;
    Ok(file)
}
