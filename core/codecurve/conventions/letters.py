"""Characters that print like ordinary letters and are others, as PDFs and text that was copied from them hold."""

import re
import unicodedata

# Each radical with its Equivalent_Unified_Ideograph in Unicode. Normalising leaves these alone.
_RADICALS = (
    "⺁厂 ⺂乛 ⺃乚 ⺄乙 ⺅亻 ⺆冂 ⺈刀 ⺉刂 ⺊卜 ⺋㔾 ⺌小 ⺍小 ⺎兀 ⺏尣 ⺐尢 ⺒巳 ⺓幺 ⺔彑 ⺕彐 ⺖忄 "
    "⺗心 ⺘扌 ⺙攵 ⺛旡 ⺜日 ⺝月 ⺞歺 ⺠民 ⺡氵 ⺢氺 ⺣灬 ⺤爫 ⺥爫 ⺦丬 ⺧牛 ⺨犭 ⺩王 ⺫目 ⺬示 ⺭礻 "
    "⺯糹 ⺰纟 ⺱罓 ⺲罒 ⺳㓁 ⺴冗 ⺶羊 ⺹耂 ⺺肀 ⺻聿 ⺼肉 ⺾艹 ⺿艹 ⻀艹 ⻁虎 ⻂衤 ⻃覀 ⻄西 ⻅见 ⻆角 "
    "⻈讠 ⻉贝 ⻋车 ⻌辶 ⻍辶 ⻎辶 ⻏邑 ⻐钅 ⻑長 ⻒镸 ⻓长 ⻔门 ⻖阝 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 "
    "⻟飠 ⻠饣 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀"
)
_LETTERS = {pair[0]: pair[1] for pair in _RADICALS.split()} | {"\N{SOFT HYPHEN}": ""}
# The soft hyphen, all radicals, and the ligatures and joined forms of Latin, Hebrew and Arabic.
_PRINTED = re.compile("[\u00ad\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]")


def as_typed(text: str) -> str:
    """The text in the letters that a keyboard gives. It looks the same."""
    return _PRINTED.sub(lambda found: _LETTERS.get(found[0], unicodedata.normalize("NFKC", found[0])), text)
