"""What tools write beside their measurements. To teach the reader a tool, add its rows here.

Unless said otherwise, a pattern must fit the whole of a name as `names.as_words` spells it.
"""

from typing import Literal, NamedTuple


class Convention(NamedTuple):
    tools: str
    #: What the pattern is tried on:
    #: - name: a feature's name, as it is written
    #: - words: a feature's name
    #: - constant: the name of a feature that never varies
    #: - text: the name of a feature that holds text
    #: - flag: the heading of a column that marks features with + or true
    on: Literal["name", "words", "constant", "text", "flag"]
    pattern: str
    reason: str


_COUNTER, _DECOY, _CONTAMINANT = "a counter of unassigned reads", "a decoy", "a contaminant"

NOT_FEATURES = (
    Convention(
        "HTSeq",
        "name",
        "(__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|__ambiguous|ambiguous",
        _COUNTER,
    ),
    Convention("STAR", "name", "N_(unmapped|multimapping|noFeature|ambiguous)", _COUNTER),
    Convention("featureCounts", "name", "Unassigned_[A-Z]\\w+", _COUNTER),
    Convention(
        "HUMAnN, MetaPhlAn",
        "name",
        r"(UNMAPPED|UNINTEGRATED|UNGROUPED|UNCLASSIFIED)(\|.*)?",
        _COUNTER,
    ),
    Convention(
        "MaxQuant, FragPipe",
        "name",
        r"REV__.+|(rev|DECOY|decoy|XXX|Reverse)_((sp|tr)\||[A-Z]+_?\d{4}|[A-Z]\d[A-Z\d]{4}).*",
        _DECOY,
    ),
    Convention(
        "MaxQuant, FragPipe, DIA-NN",
        "name",
        r"(CON__|contam_|(sp\|)?Cont_|cRAP[-_]).+",
        _CONTAMINANT,
    ),
    Convention("MaxQuant", "flag", "reversed?|(is )?decoy", _DECOY),
    Convention(
        "MaxQuant, Proteome Discoverer", "flag", "(potential |is )?contaminant", _CONTAMINANT
    ),
    Convention("MaxQuant", "flag", "only identified by site", "identified only by a modified site"),
    Convention(
        "Olink",
        "words",
        r"(inc|ext|det|amp|incubation|extension|detection|amplification) (ctrl|control)( \d)?",
        "an internal control",
    ),
    Convention(
        "Olink",
        "words",
        "(qc|sample qc|assay qc)( (warning|flag|status|result|pass|deviation).*)?|assay warning",
        "a quality check",
    ),
    Convention(
        "Biocrates, Olink",
        "words",
        "(plate |sample )?well( (position|id|no|number))?|(plate|vial|rack|sentrix|"
        "array) position|plate (row|col|column)",
        "a place on the plate",
    ),
    Convention(
        "Biocrates",
        "words",
        "sample (description|volume)|(sample|plate) (note|notes)|(injection|"
        "cell extraction) volume|(plate )?production no",
        "a note on the preparation",
    ),
    Convention("mothur", "constant", "label|num otus|num asvs", "the same in every sample"),
    Convention(
        "any",
        "text",
        r"(.+ )?(remarks?|comments?|notes?|bemerkung(en)?)( \d+)?|description|(raw |"
        r"data )?file( ?name)?",
        "free text",
    ),
)

#: A column of nothing but these says how a measurement went (Biocrates, Olink), not what it was.
STATUSES = (
    "valid|invalid|semi quant(itative)?|pass(ed)?|warn(ing)?|fail(ed)?|ok|[lu]?lo[dq]|"
    "(istd|std qc|qc|blank) .*|no intercept|missing measurement|(smaller|below|above) .*"
)
STATUS_NAMES = ".*(status|flag|qc|warning)"

#: The column that tells samples from what was run beside them, and how it names the latter.
SAMPLE_TYPES = "(sample|injection|analysis|file|well) (type|class|role|kind)"
#: These are no study's class, so they also count as a label or an identifier.
QUALITY_CONTROLS = (
    r"((pool|pooled|study|sample) ?)?[ps]?qc( ?(pool|level|sample|low|mid|high))?( ?\d+)*|"
    r"quality control|((solvent|process|extraction|method|procedural) )?blank( ?\d+)*|zero sample|"
    r"(control sample|plate control|sample control)( .*)?|ntc( ?\d+)?"
)
#: These could be a class, so they count only in a column of sample types.
OTHER_CONTROLS = (
    r"(standard|std|cal|calibrator|calibration|pool|pooled|solvent|wash)( ?l?\d+)?|"
    r"(neg|pos|negative|positive) (ctrl|control)|(conditioning|system suitability|reference)"
)

#: Of several blocks of columns, or several columns of a long table, the usual one. Best first.
USUAL_VALUES = (
    "(max ?)?lfq intensity",  # MaxQuant, FragPipe
    r"reporter intensity corrected( \d+)?",
    "(.* )?pg quantity",  # Spectronaut, DIA-NN
    "abundances? normali[sz]ed.*",  # Proteome Discoverer
    "npx",  # Olink
    "(.* )?avg signal",  # Illumina BeadArray
    "((calculated|final|calc) )?(concentration|conc)( .*)?|result|value|measurement|abundance|"
    "expression|level|amount|quantity|aval|(numeric|result|measured) (value|result)",
    "intensity|(raw |read |expected )?counts?|reads|(.* )?(peak )?area|ct|cq|signal|tpm|beta",
)

#: The headings of a long table's column of analytes. Best first.
ANALYTES = (
    "assay|analyte( name)?",
    "(compound|component|metabolite|lipid|molecule|biochemical|gene|protein|peptide|feature|"
    "biomarker|marker|target|taxon|otu|asv|probe|cytokine|parameter|param|test|variable|"
    "analysis|snp)( (name|id|symbol|code|group))?",
    "name|key|species|genus",
)
#: What tells apart a long table's samples from one subject.
OCCASIONS = "visit.*|time ?point.*|time|day|week|period|session|rep|replicate|tissue|matrix"
#: What tells apart two analytes of one name.
ANALYTE_KEYS = "olink id|panel|(analyte|assay|compound|feature|probe|seq) id"

#: The first cells of rows that describe the features, above or under the samples (Olink).
DESCRIBING_ROWS = (
    "panel|uni ?prot( id)?|olink id|(max |plate )?lod|[lu]loq|missing (data )?freq(uency)?|"
    "normali[sz]ation|assay warning|units?"
)

#: The headings of what readers know features by. Best first.
DISPLAY_NAMES = (
    "(gene|hgnc|mgi) ?symbols?|symbol",
    "(pg |external )?genes?( ?names?)?|feature name",
    "taxonomy|taxon|lineage|consensus lineage",
    "(display|metabolite|compound|chemical|biochemical)( name)?",
)

#: Numeric columns that stand beside the samples' and describe the features.
DESCRIPTIONS = (
    "(gene |effective |sequence )?length|start|end|chr|chrom|chromosome|pos|position|strand|"
    "(row |average )?(m z|mz|rt|retention time|id)( min)?|mass|score|q value|entrez.*"
)
