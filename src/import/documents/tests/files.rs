//! Makes PDF and DOCX files.

use std::io::{Cursor, Write};

pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Objects are numbered from 1, and the first is the catalog.
pub fn pdf_of(objects: &[String], trailer: &str) -> Vec<u8> {
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\n");
    (file + &format!("startxref\n{start}\n%%EOF\n")).into_bytes()
}

pub fn stream(entries: &str, content: &str) -> String {
    format!("<<{entries}/Length {}>>\nstream\n{content}\nendstream", content.len())
}

/// Pages may use the fonts `/Latin` (Courier, whose letters are 0.6 wide) and `/Cjk`, and the picture `/Scan`.
pub fn pdf_objects(pages: &[String]) -> Vec<String> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 6 + 2 * page)).collect();
    let resources = "<</Font<</Latin 3 0 R/Cjk 4 0 R>>/XObject<</Scan 5 0 R>>>>";
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{kids}]/MediaBox[0 0 600 800]/Resources{resources}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding<</Differences[1/fi]>>>>".to_owned(),
        "<</Type/Font/Subtype/Type0/BaseFont/Song/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font\
         /Subtype/CIDFontType0/BaseFont/Song/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
            .to_owned(),
        stream("/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray", "x"),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(stream("", content));
    }
    objects
}

pub fn pdf(pages: &[String]) -> Vec<u8> {
    pdf_of(&pdf_objects(pages), "")
}

pub fn scanned_page() -> String {
    "q 600 0 0 800 0 0 cm /Scan Do Q".to_owned()
}

/// Lines of 10-point type, from this place down.
pub fn lines_at(x: u32, y: u32, text: &str) -> String {
    let shown = |line: &str| match line.is_ascii() {
        true => format!("/Latin 10 Tf ({line}) Tj T* "),
        false => {
            format!("/Cjk 10 Tf <{}> Tj T* ", line.encode_utf16().map(|unit| format!("{unit:04X}")).collect::<String>())
        }
    };
    format!("BT 12 TL {x} {y} Td {}ET\n", text.lines().map(shown).collect::<String>())
}

pub fn word_part(root: &str, content: &str) -> String {
    format!(r#"<w:{root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{content}</w:{root}>"#)
}

pub fn docx(body: &str, others: &[(&str, &[u8])]) -> Vec<u8> {
    let document = word_part("document", &format!("<w:body>{body}</w:body>"));
    zipped(&[&[("word/document.xml", document.as_bytes())], others].concat())
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}
