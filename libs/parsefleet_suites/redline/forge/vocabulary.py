"""The words by which `significance` tells a contract's terms from its drafting. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Alternatives for a pattern.
MAY = "maymonth"
"""Stands for the month, which in lower case would be the verb."""
MONTHS = f"january|february|march|april|{MAY}|june|july|august|september|october|november|december"
TIME_UNITS = "minute|hour|day|week|month|quarter|year|anniversary"
FREQUENCIES = "hourly|daily|weekly|monthly|quarterly|annual|immediately|promptly|perpetual|indefinitely"
CURRENCIES = "usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|pln|rub|dollars?|euros?|pounds?|francs?|yen|cents?"
PARTS = "section|(?:sub-?)?(?:clause|section|paragraph)|article|schedule|exhibit|annex|appendix|attachment|part|table"
LAW = (
    r"laws? of|governing law|governed by(?: \w+){1,2} law|law governs|courts|court (?:of|in)|jurisdiction|venue"
    r"|arbitration"
)

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
NUMBERS = {
    word: value
    for words, start, step in ((_BELOW_TWENTY, 0, 1), (_TENS, 20, 10), (_ORDINALS, 1, 1))
    for word, value in zip(words.split(), range(start, 100, step), strict=False)
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

NEGATIONS = _words("not no never neither none nothing non without nicht kein keine pas niet não не нет لا ألا 不")
"""With those of a few other languages, since they are too short to count otherwise."""

OBLIGATIONS = NEGATIONS | _words(
    """
    shall may should unless except only sole solely exclusive exclusively nonexclusive best reasonable commercially
    unreasonably efforts discretion consent approval written prohibited entitled required responsible liable indemnify
    defend warrant warrants guarantee guarantees waive waives terminate automatically unlimited limited irrevocable
    revocable transferable refundable sublicensable worldwide gross wilful material direct indirect consequential
    jointly severally including excluding inclusive greater lesser minimum maximum before after advance arrears
    materially temporarily undisputed attempt binding conditional
    """
)

PARTIES = _words(
    """
    supplier vendor provider contractor consultant customer client buyer seller company licensor licensee landlord
    tenant lessor lessee lender borrower employer employee distributor manufacturer discloser recipient controller
    processor affiliates
    """
)

TERMS = OBLIGATIONS | PARTIES

SMALL_WORDS = _words(
    """
    the this that these those such said its his her their they them which who whom whose and but for from with into
    onto per are was were been being has have had having does did also then than there here hereby herein hereof hereto
    hereunder thereof thereto therein further however otherwise respectively each any all other same once
    """
)

_SYNONYMS = {
    "shall": "will, must, agrees to, agree to, undertakes to, is required to, is obliged to, shall be required to",
    "shall not": "may not, cannot, can not",
    "may": "can, is entitled to, shall be entitled to, has the right to, shall have the right to, is permitted to",
    "before": "prior to, in advance of",
    "after": "following, subsequent to",
    "within": "no later than, not later than",
    "if": "in the event that, in the event of, in case, where, when",
    "under": "pursuant to, in accordance with, according to",
    "about": "regarding, concerning, with respect to, in respect of, relating to, related to, in relation to",
    "including": "including without limitation, including but not limited to",
    "efforts": "endeavours, endeavors",
    "written": "in writing",
    "without": "with no",
    "consent": "approval",
    "promptly": "without delay, without undue delay",
    "perpetual": "in perpetuity, perpetually",
    "despite": "notwithstanding",
    "section": "clause, article, paragraph",
    "wilful": "willful",
    "annual": "annually, yearly",
    "year": "annum",
    "business": "working",
    "%": "per cent, percent",
    "thirdparty": "third party, third-party, third parties",
    "begin": "begins, commence, commences, start, starts",
    "provide": "provides, furnish, furnishes, give, gives",
    "notify": "inform",
    "use": "utilize, utilise",
    "buy": "purchase",
    "keep": "retain, maintain",
    "stated": "set forth, set out, specified, described",
    "agreement": "contract",
    "on": "upon",
    "to": "in order to",
}
# German, Spanish, Portuguese, French, Italian, Dutch, Russian and Arabic, less the words that English has too.
_TRANSLATIONS = {
    "shall": "muss, müssen, debe, deben, deberá, deberán, deve, devem, deverá, doit, doivent, devra, devono, dovrà, "
    "moet, moeten, должен, должна, должны, обязан, обязана, обязаны, обязуется, يجب",
    "may": "darf, dürfen, kann, können, puede, pueden, podrá, podrán, pode, podem, poderá, peut, peuvent, pourra, può, "
    "possono, potrà, mogen, kunnen, может, могут, вправе, يجوز",
    "hour": "stunde, stunden, hora, horas, heure, heures, uur, час, часа, часов, ساعة, ساعات",
    "day": "tage, tagen, día, días, dias, jour, jours, giorno, giorni, dag, dagen, день, дня, дней, يوم, يوما, أيام",
    "week": "woche, wochen, semana, semanas, semaine, semaines, settimana, settimane, weken, неделя, недели, недель, "
    "أسبوع, أسابيع",
    "month": "monat, monate, monaten, meses, mês, mois, mese, mesi, maand, maanden, месяц, месяца, месяцев, شهر, أشهر",
    "year": "jahr, jahre, jahren, año, años, ano, anos, ans, année, années, anni, jaar, год, года, лет, سنة, سنوات",
}
SYNONYMS = {
    word: plain for table in (_SYNONYMS, _TRANSLATIONS) for plain, words in table.items() for word in words.split(", ")
}
SYNONYMS |= {"including, without limitation": "including", "including, but not limited to": "including"}
