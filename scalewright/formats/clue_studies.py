"""CLUE's data files as a study's items, and its submission files as predictions."""

import io
import re
from collections.abc import Iterable, Sequence
from string import ascii_uppercase
from typing import IO, Any

import numpy as np

from scalewright.formats import clue
from scalewright.formats.clue.submissions import submission_keys
from scalewright.formats.tables import Table, as_text
from scalewright.tasks.key import Key

_TOPICS = """story culture entertainment sports finance house car edu tech military travel world
stock agriculture game"""
_APPS = """打车 地图导航 免费WIFI 租车 同城服务 快递物流 婚庆 家政 公共交通 政务 社区服务 薅羊毛
魔幻 仙侠 卡牌 飞行空战 射击游戏 休闲益智 动作类 体育竞技 棋牌中心 经营养成 策略 MOBA 辅助工具
约会社交 即时通讯 工作社交 论坛圈子 婚恋社交 情侣社交 社交工具 生活社交 微博博客 新闻 漫画 小说
技术 教辅 问答交流 搞笑 杂志 百科 影视娱乐 求职 兼职 视频 短视频 音乐 直播 电台 K歌 成人 中小学
职考 公务员 英语 视频教育 高等教育 成人教育 艺术 语言(非英语) 旅游资讯 综合预定 民航 铁路 酒店
行程管理 民宿短租 出国 工具 亲子儿童 母婴 驾校 违章 汽车咨询 汽车交易 日常养车 行车辅助 租房 买房
装修家居 电子产品 问诊挂号 养生保健 医疗服务 减肥瘦身 美妆美业 菜谱 餐饮店 体育咨讯 运动健身 支付
保险 股票 借贷 理财 彩票 记账 银行 美颜 影像剪辑 摄影修图 相机 绘画 二手 电商 团购 外卖 电影票务
社区超市 购物咨询 笔记 办公 日程管理 女性 经营 收款 其他"""
# Each task's kind of item, and what its codes mean. No one file need use them all.
_STUDIES: dict[str, tuple[str, Sequence[str]]] = {
    "iflytek": ("text", _APPS.split()),
    "tnews": ("text", [f"news_{topic}" for topic in _TOPICS.split()]),
    "afqmc": ("sentences", ["different meaning", "same meaning"]),
    "cmnli": ("pair", ()),
    "ocnli": ("pair", ()),
    "wsc": ("marked", ["they refer to different things", "they refer to the same thing"]),
    "csl": ("keywords", ["some keyword is not the paper's", "every keyword is the paper's"]),
    "cmrc2018": ("passage", ()),
    "c3": ("choice", ()),
    "chid": ("blanks", ()),
    "cluener": ("entities", ()),
}
_LINE = rb'\{\s*(?:"id"\s*:\s*[^,]+,\s*"%s"\s*:\s*"?\d+"?|"%s"\s*:\s*"?\d+"?\s*,\s*"id"\s*:[^,]+)\}'
_ONE_OBJECT = rb'\{(?!(?s:.*?)(?:\}\s*\n\s*\{|"(?:prediction|item|gold)"\s*:))\s*"[^"]*"\s*:\s*"'
_SUBMISSIONS = {  # by the key's form of answer
    "excerpt": ("cmrc2018", _ONE_OBJECT),
    "letters": ("chid", rb'(?:\{\s*)?"?#idiom|' + _LINE % (b"answer", b"answer")),
    "entities": ("cluener", rb'\{.*"label"\s*:\s*\{'),
    None: ("c3", _LINE % (b"label", b"label")),
}


def kind_and_labels(task: str) -> tuple[str, list[str]]:
    (kind, names), codes = _STUDIES[task], clue.TASKS[task].labels
    named = [f"{name} [{code}]" for name, code in zip(names, codes, strict=bool(names))]
    return kind, named or list(codes)


def item_id(example: clue.Example) -> str:
    """CHID's answers go by the numbers of the blanks, so a line is named by those."""
    return "+".join(key.strip("#") for key in submission_keys(example))


def items_in(task: str, name: str, data: bytes) -> Table:
    """A column for each field of the task's kind, and none that gives the answer away."""
    rows = [_cells(task, example) for example in clue.read_examples(task, _file(name, data))]
    return _table(name, list(rows[0]), [list(row.values()) for row in rows])


def _cells(task: str, example: clue.Example) -> dict[str, str]:
    content, gold = example.content, example.gold
    if task == "afqmc":
        content = {"sentence1": content["premise"], "sentence2": content["hypothesis"]}
    elif task == "csl":
        content = content | {"keywords": "；".join(content["keywords"])}
    elif task == "chid":
        content = {"text": "\n\n".join(content["passages"]), "options": content["candidates"]}
    if gold is not None and task in ("c3", "chid"):
        gold = _letters([gold] if task == "c3" else gold)
    cells = {name: v if isinstance(v, str) else as_text(v) for name, v in content.items()}
    votes = {"annotator_labels": ",".join(example.votes)} if task == "ocnli" else {}
    return {"item": item_id(example), **cells, "gold": as_text(gold), **votes}


def submission_in(name: str, data: bytes, key: Key, items: Iterable[str]) -> Table | None:
    """Items and answers, if this is a submission for such a key that is not a plain table too."""
    task, pattern = _SUBMISSIONS[key.answers]
    if task == "c3" and key.labels != list(ascii_uppercase[: len(key.labels) or 1]):
        return None
    if not re.match(rb"(?:\xef\xbb\xbf)?\s*(?:%s)" % pattern, data):
        return None
    answers = clue.read_submission(task, _file(name, data))
    if task == "c3":
        # Others count options from 1, so the file must show that it is CLUE's.
        if not ("0" in answers.values() or "_predict" in name):
            return None
        answers = {item: _letters([index]) for item, index in answers.items()}
    elif task == "chid":
        answers = _by_line({blank.strip("#"): index for blank, index in answers.items()}, items)
    elif task == "cmrc2018":  # to CLUE an empty answer is wrong, where a blank cell is missing
        answers = {item: text.strip() or "…" for item, text in answers.items()}
    return _table(name, ["item", "answer"], [[item, as_text(v)] for item, v in answers.items()])


def _by_line(blanks: dict[str, int], items: Iterable[str]) -> dict[str, str]:
    """Blanks that belong to none of the `items` stay, to be reported as unknown."""
    lines = {
        item: _letters([blanks.pop(blank) for blank in item.split("+") if blank in blanks])
        for item in items
    }
    unknown = {blank: _letters([index]) for blank, index in blanks.items()}
    return {item: letters for item, letters in (lines | unknown).items() if letters}


def _letters(indexes: Sequence[Any]) -> str:
    return " ".join(ascii_uppercase[int(i)] if int(i) < 26 else str(i) for i in indexes)


def _file(name: str, data: bytes) -> IO[bytes]:
    file = io.BytesIO(data)
    file.name = name.removesuffix(".gz")  # it is unpacked already
    return file


def _table(name: str, header: list[str], rows: list[list[str]]) -> Table:
    cells = np.array(rows, dtype=object).reshape(-1, len(header))
    return Table(name, header, cells, np.arange(len(rows) + 1))
