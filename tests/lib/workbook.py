"""Writes small .xlsx workbooks, cell by cell."""

import io
import zipfile
from xml.sax.saxutils import escape

STYLES = """<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd/mm/yyyy\\ hh:mm"/>
<numFmt numFmtId="165" formatCode="0.0&quot; days&quot;;[Red]0"/></numFmts>
<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="46"/></cellXfs>
</styleSheet>"""
DATE, DAYS, DURATION = 1, 2, 3


def raw(attributes, content):
    """A cell as it is written in the XML."""
    return attributes, content


def styled(style, number):
    return raw(f's="{style}"', f"<v>{number}</v>")


def workbook(sheets, properties=""):
    """`sheets` maps names to lists of rows. None is an absent cell, and strings are shared."""
    strings = []

    def cell(place, value):
        if isinstance(value, str):
            strings.append(f"<si><t>{escape(value)}</t><rPh><t>ruby</t></rPh></si>")
            value = raw('t="s"', f"<v>{len(strings) - 1}</v>")
        elif not isinstance(value, tuple):
            value = raw('t="b"' if isinstance(value, bool) else "", f"<v>{value:.17g}</v>")
        return f'<c r="{place}" {value[0]}>{value[1]}</c>'

    def row(number, cells):
        own = (cell(f"{chr(65 + n)}{number}", c) for n, c in enumerate(cells) if c is not None)
        return f'<row r="{number}">{"".join(own)}</row>' if cells else ""

    listed = "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    links = "".join(
        f'<Relationship Id="r{n}" Target="worksheets/s{n}.xml"/>' for n in range(len(sheets))
    )
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for n, rows in enumerate(sheets.values()):
            body = "".join(row(number, cells) for number, cells in enumerate(rows, 1))
            archive.writestr(f"xl/worksheets/s{n}.xml", f"<worksheet>{body}</worksheet>")
        book = f"<workbook><workbookPr {properties}/>{listed}</workbook>"
        archive.writestr("xl/workbook.xml", book)
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        archive.writestr("xl/styles.xml", STYLES)
        archive.writestr("xl/sharedStrings.xml", f"<sst>{''.join(strings)}</sst>")
    return out.getvalue()
