from django import template

from scalewright.report import words

register = template.Library()
for wording in (words.figure, words.figures, words.percent, words.percentile, words.size):
    register.filter(wording)
