"""The names that mark a column as part of a study's design. Patterns fit `names.as_words`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vimstab.datasets.design import Role
from vimstab.datasets.reading.names import as_words, fitting


class Meaning(NamedTuple):
    topic: str
    role: Role
    #: Whether its numbers are codes of levels, as a batch's are, or quantities.
    numbers_are: Literal["codes", "quantities"]
    pattern: str
    #: Where the name is believed: in any table; in a sheet or beside an omics block, since in a
    #: small clinical table it may be a predictor; or only in a sheet.
    where: Literal["anywhere", "omics", "sheet"] = "omics"


_ID = r"( ?(id|no|nr|num|number|name|code|bar ?code|label|identifier))*"
_STEP = (
    "((sample|sampling|seq|sequencing|extraction|library|lib|prep|processing|analysis|analytical|"
    "assay|ms|lc|pcr|rna|dna|study|clinical|clinic|medical|recruitment|recruiting|collection|scan|"
    "hyb|hybridi[sz]ation|experiment|experimental|genotyping|tmt|run|acquisition|measurement|"
    "injection|source|trial|enrol+ment) ?){0,2}"
)
_PERSON = "((patient|subject|donor|host|participant|genetic|self reported|reported|biological) )?"

#: The first that fits a name gives its meaning.
MEANINGS = (
    Meaning(
        "order",
        "technical",
        "quantities",
        f"{_STEP}((run|injection|inj|acquisition) ?(order|sequence|index)|injection{_ID})|"
        f"(analysis|analytical|measurement|extraction|processing) order|order",
        "anywhere",
    ),
    Meaning("batch", "technical", "codes", rf"(\w+ ){{0,2}}batch{_ID}( ?\d| group)?", "anywhere"),
    Meaning(
        "batch",
        "technical",
        "codes",
        rf"{_STEP}(plate|run|lane|flow ?cell|cent(er|re)|cohort|sentrix|plex){_ID}( ?\d)?",
        "anywhere",
    ),
    Meaning(
        "date",
        "technical",
        "codes",
        f"{_STEP}(date|datum|time ?stamp)( of {_STEP})?|(run|scan|extraction|processing) day|"
        f"(acquisition|measurement|injection) time",
        "anywhere",
    ),
    Meaning(
        "batch",
        "technical",
        "codes",
        f"{_STEP}(site|hospital|institution|slide|array|instrument|platform|operator|"
        f"technician|lot){_ID}|study( name)?|lab|laboratory|dataset|instrument model",
    ),
    Meaning(
        "batch",
        "technical",
        "codes",
        f"scanner{_ID}|lc column|(kit|reagent) lot|library prep( kit)?",
    ),
    Meaning(
        "depth",
        "technical",
        "quantities",
        "(total|mapped|n|num) reads|lib(rary)? size|(read|seq|sequencing) depth",
    ),
    # KIT is a gene, and CHIP a diagnosis.
    Meaning("batch", "technical", "codes", f"{_STEP}(kit|chip ?id){_ID}", "sheet"),
    Meaning(
        "batch",
        "technical",
        "codes",
        r"(\w+ ){0,2}(batch|plate|lane|flow ?cell|cent(er|re)|cohort)( (of|for) \w+( \w+)?| \d+)?",
        "sheet",
    ),
    Meaning(
        "age",
        "demographic",
        "quantities",
        rf"{_PERSON}age( (in|y|yrs?|years?|months?|weeks?|days?|group|band|category|baseline|"
        rf"at( \w+){{1,3}}))*",
    ),
    Meaning(
        "sex",
        "demographic",
        "codes",
        f"{_PERSON}(sex|gender)( (code|m f|f m|male|female|at birth))?|(is )?(fe)?male",
    ),
    Meaning(
        "bmi",
        "demographic",
        "quantities",
        f"{_PERSON}(baseline )?(bmi|body mass index)( (kg m ?[2²]|group|category|baseline))?",
    ),
    Meaning(
        "origin",
        "demographic",
        "codes",
        f"{_PERSON}(ancestry|ethnicity|ethnic group|race|race ethnicity|nationality|"
        f"(super ?)?pop(ulation)?|(geo loc name )?country( of \\w+)?)( code| group)?",
    ),
    Meaning(
        "origin",
        "demographic",
        "quantities",
        r"((genetic|ancestry|geno) )?(pc|pca|principal component|eigenvector) ?\d\d?",
    ),
)

#: A label named like this, or with such classes, is itself about that topic.
LABELS_ABOUT = {
    "age": "(.* )?(age|aged|old|young|elderly)( .*)?",
    "sex": "(.* )?(sex|gender|males?|females?|men|women)( .*)?",
    "bmi": "(.* )?(bmi|obese|obesity|overweight|lean)( .*)?",
    "origin": "(.* )?(ancestry|ethnic.*|race|(super ?)?pop(ulation)?|country|continent)( .*)?",
}

SUBJECTS = (
    "((host|study|submitted|unique) )?(subject|subj|usubj|patient|participant|individual|person|"
    f"volunteer|donor|animal|mouse|rat|family|twin pair){_ID}|(pair|litter|household|pt|case) id"
)
#: Names that mean a subject in a sample sheet, but may be measurements among features.
SUBJECTS_IN_SHEETS = f"{SUBJECTS}|fid|pair|litter|household"

#: Dates in a patient's history follow from the disease, unlike those of the laboratory's work.
CLINICAL_DATES = (
    ".*(death|died|dod|diagnos|dx|onset|relapse|recurr|progress|surgery|operation|treat|therapy|"
    "admi[st]|discharge|follow|contact|event|update|submission).*"
)
BIRTH_DATES = ".*(birth|born|dob).*"

_ENDPOINT = "(os|pfs|dfs|rfs|dss|efs|dmfs|pfi|dfi|ttp|tt[er]|surv|survival|follow ?up|fu)"
TIMES = (
    f"(.* )?{_ENDPOINT}(days|months|years|time)?( .*)?|"
    "(fu|surv|s|os|event)?time( (in )?(days|weeks|months|years))?|"
    "(time|days|weeks|months|years) (to|until) .*|days|weeks|months|years|duration|lenfol"
)
STATUSES = (
    "(.* )?(events?|dead|death|died|deceased|alive|cens|censor|censored|censoring|relapsed?|"
    f"recur(red|rence)?|progress(ed|ion)|mortality)( .*)?|(vital |patient |(.* )?{_ENDPOINT} ?)?"
    f"status|fu?stat|(e )?{_ENDPOINT}( ?(ind|event))?|outcome|delta"
)
#: Another endpoint, or another spelling of this one, would give a survival label away.
ENDPOINTS = (
    f"((overall|(disease|progression|relapse|recurrence|event) free) )?{_ENDPOINT}"
    " (time|days|months|years|status|event)|(days|time) to (death|last .*)|vital status"
)
#: As TCGA names their statuses. EFS is also a gene, so the cells must agree.
BARE_ENDPOINTS = _ENDPOINT


def meanings_of(names: Sequence[str]) -> dict[int, Meaning]:
    words = as_words(names)
    return {at: one for one in reversed(MEANINGS) for at in fitting(one.pattern, words)}
