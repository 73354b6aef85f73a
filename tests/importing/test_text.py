"""From bytes to sentences: encodings, Word and PDF files, and where a sentence ends."""

import io

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.files import File
from codecurve.importing.readers.sentences import sentence_spans
from importing.helpers import csv_file, planned, text_file

FULL = "The plant opened in 1971, and since that year it has given work to"


def read(file, language="en", **given):
    study, receipt = planned(file, language=language, **given)
    return study.sentences["text"].tolist(), " ".join(receipt.notes)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Bezpieczeństwo jest ważniejsze niż koszty, a rząd dobrze o tym wie."),
        ("cp1251", "Безопасность важнее расходов, и правительство это знает."),
        ("cp1253", "Το εργοστάσιο άνοιξε πριν από πολλά χρόνια και έδωσε δουλειά στην πόλη."),
        ("cp1254", "Santral yıllar önce açıldı ve şehirde birçok kişiye iş sağladı."),
        ("cp1255", "המפעל נפתח לפני שנים רבות ונתן עבודה לתושבי העיר."),
        ("cp1256", "افتتح المصنع قبل سنوات عديدة ووفر العمل لسكان المدينة."),
        ("cp1257", "Elektrinė buvo atidaryta prieš daugelį metų ir suteikė žmonėms darbą."),
        ("cp874", "โรงงานเปิดเมื่อหลายปีก่อนและสร้างงานให้คนในเมือง"),
        ("euc_jp", "発電所は何年も前に開かれ、町に仕事をもたらした。"),
        ("mac_roman", "La sécurité doit passer avant le coût, et l’État le sait très bien."),
        *(
            ("cp1252", f"They said {word} in the report.")
            for word in ("café", "Müller", "señor", "São", "Søren", "Straße", "façade", "Zoë", "don’t", "£5", "–")
        ),
    ],
)
def test_a_short_file_is_decoded(encoding, text):
    assert text in csv_file("a.csv", [["id", "text", "code"], [1, text, "a"]], encoding).text()


@pytest.mark.parametrize(
    ("language", "parted"),
    [
        ("en", 'R: "So we went there.| It was cold.| We left early.| Nobody came.| That was it."'),
        ("en", "“We went.| It was cold,” she said.| “Stop!” he said.| Dr. Lee didn’t."),
        ("en", "R: 'We went.| It wasn't warm.'| The boys' toys broke."),
        ("en", 'It is 5" long.| We cut it.| It is 3" now.'),
        ("de", "Er sagte: „Wir gingen.| Es war kalt.“| Dann ging er."),
        ("fr", "Il a dit : « On est parti.| Il faisait froid. »| Puis il est parti."),
        ("ja", "政府は「再稼働は必要だ。」と述べた。|知事は「困る。待ってほしい。」と答えた。"),
        ("ja", "A：「行った。|寒かった。」|ところが誰も来ない。|『本だ！』という。"),
        ("zh", "他说：“我们去了。|天很冷。”|然后走了。"),
    ],
)
def test_quotations(language, parted):
    assert read(text_file("a.txt", parted.replace("|", "")), language) == ([*map(str.strip, parted.split("|"))], "")


@pytest.mark.parametrize(("word", "space"), [("word", " "), ("原発", "")])
@pytest.mark.parametrize("in_a_cell", [False, True])
def test_text_with_no_punctuation_is_cut_at_a_stated_length(word, space, in_a_cell):
    text = space.join([word] * 70_000)
    file = csv_file("a.csv", [["document", "text"], ["talk", text]]) if in_a_cell else text_file("a.txt", text)
    sentences, notes = read(file)
    assert space.join(sentences) == text
    assert {len(sentence) for sentence in sentences[:-1]} == {2000 - len(space)}
    assert f"{file.name}: text with no end of a sentence was cut into parts of at most 2,000 characters." in notes


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_word_file_reads_as_it_prints():
    box = f"<w:txbxContent><w:p>{run('In the box.')}</w:p></w:txbxContent>"
    twice = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    ruby = f"<w:ruby><w:rt>{run('あんぜん')}</w:rt><w:rubyBase>{run('安全')}</w:rubyBase></w:ruby>"
    paragraphs = [
        f"<w:r>{ruby}</w:r>{run('が第一だ。')}",
        run("Seen. ") + run("Hidden. ", "<w:vanish/>") + run("Seen too.", '<w:vanish w:val="0"/>'),
        run("Hidden by a style.", '<w:rStyle w:val="Secret"/>'),
        f"{run('Before ')}<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>{run('and after.')}",
        f"<w:del><w:r><w:pict>{box}</w:pict></w:r></w:del>",
    ]
    word, data = docx.Document(), io.BytesIO()
    word.styles.add_style("Secret", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.hidden = True
    spaces = f'{docx.oxml.ns.nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    word.element.body.extend(docx.oxml.parse_xml(f"<w:p {spaces}>{content}</w:p>") for content in paragraphs)
    word.save(data)
    sentences, _ = read(File("a.docx", data.getvalue()))
    assert sentences == ["安全が第一だ。", "Seen.", "Seen too.", "Before and after.", "In the box."]


def pdf(*pages, password=None):
    """Each page is a list of lines. The font has a code for each character that they use."""

    def stream(text):
        made = DecodedStreamObject()
        made.set_data(text.encode())
        return made

    def entries(**values):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in values.items()})

    codes = {c: f"{i:02x}" for i, c in enumerate(sorted({c for page in pages for c in "".join(page)}), 33)}
    meanings = "\n".join(f"<{code}> <{ord(c):04x}>" for c, code in codes.items())
    writer, data = pypdf.PdfWriter(), io.BytesIO()
    letters = writer._add_object(stream(f"{len(codes)} beginbfchar\n{meanings}\nendbfchar"))
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"), ToUnicode=letters)
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = entries(Font=entries(F1=font))
        shown = " ".join(f"<{''.join(map(codes.get, line))}> Tj 0 -14 Td" for line in lines)
        page.replace_contents(stream(f"BT /F1 10 Tf 50 700 Td {shown} ET"))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(data)
    return File("a.pdf", data.getvalue())


def test_a_pdf_gives_the_letters_that_people_type():
    first = "The oﬀicial ﬁgures came out in March, and they show that the evac-"
    assert read(pdf([first, "uation failed."]))[0] == [
        "The official figures came out in March, and they show that the evacuation failed."
    ]


def test_a_wrap_leaves_no_space_in_japanese():
    lines = [
        "第1章 概要",
        "原⼦⼒発電所については⻑いあいだ地域住⺠の",
        "理解が得られず、政府が今年になって公表した",
        "PDF も読まれていない。",
    ]
    assert read(pdf([*lines, FULL[:50]]), "ja")[0] == [
        "第1章 概要",
        "原子力発電所については長いあいだ地域住民の理解が得られず、政府が今年になって公表したPDF も読まれていない。",
        FULL[:50].strip(),
    ]


@pytest.mark.parametrize("number", ["{}", "- {} -", "Page {} of 2", "Seite {}"])
def test_a_sentence_runs_on_past_page_numbers_and_running_heads(number):
    pages = ["Yes.", FULL], ["Fukui.", "Yes."]
    sentences, notes = read(pdf(*(["Annual report", *page, number.format(i)] for i, page in enumerate(pages, 1))))
    assert sentences == ["Yes.", f"{FULL} Fukui.", "Yes."]
    assert f"running heads: Annual report, {number.format(1)} and {number.format(2)}." in notes


def test_what_also_stands_inside_a_page_is_kept_there():
    page = ["Interviewer", "Why?", "How many?", "Interviewer", "2", "Really?", "Yes.", "Good."]
    assert read(pdf(page, ["Thank you.", "2"]))[0] == [*page[:4], "2 Really?", *page[6:], "Thank you."]


def test_scanned_pages_among_others_are_counted():
    assert read(pdf(["It is safe."], [], [])) == (
        ["It is safe."],
        "a.pdf has 2 pages with no text. A scan needs text recognition (OCR).",
    )


def test_an_encrypted_pdf_is_read_unless_it_needs_a_password():
    assert read(pdf(["It is safe."], password=""))[0] == ["It is safe."]
    with pytest.raises(CodecurveError, match=r"a\.pdf needs a password"):
        read(pdf(["It is safe."], password="secret"))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("I have doubts:\n1. Why is it so?\n2. Who says?", ["I have doubts:", "1. Why is it so?", "2. Who says?"]),
        ("It is short.\r\n2.\r\nIt is late.", ["It is short.", "2. It is late."]),
        ("It is short\n.\nIt is late.", ["It is short .", "It is late."]),
        ("It is in print. 2018.\nIt is late.", ["It is in print. 2018.", "It is late."]),
        ("#\n##\nIt is late.\n---", ["# ## It is late. ---"]),
        ("How many?\n\n42\n\nThank you.", ["How many?", "42", "Thank you."]),
        ("1.\n2.", ["1. 2."]),
    ],
)
def test_a_piece_with_no_letter_joins_a_neighbour_in_its_paragraph(text, sentences):
    assert read(text_file("a.txt", text))[0] == sentences


def test_joined_pieces_keep_their_offsets_and_the_limit_on_length():
    text = "😀\n1. Why?\n" + "12 " * 1500
    spans = sentence_spans(text, "en", "a.txt", planned(text_file("a.txt", "Text."))[1])
    assert text[slice(*spans[0])] == "😀\n1. Why?"
    assert " ".join(text[start:end] for start, end in spans).split() == text.split()
    assert max(end - start for start, end in spans) <= 2000
