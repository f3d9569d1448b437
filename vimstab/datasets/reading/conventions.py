"""What tools write beside their measurements. To teach the reader a tool, add its rows here.

Unless said otherwise, a pattern must fit the whole of a name as `names.as_words` spells it.
"""

from typing import Literal, NamedTuple


class Convention(NamedTuple):
    tools: str
    #: What the pattern is tried on:
    #: - name: a feature's name, or its cell under one of `PROTEIN_IDS`, as it is written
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
        r"(X?__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique|ambiguous(\[.*)?)",
        _COUNTER,
    ),
    Convention("STAR", "name", "N_(unmapped|multimapping|noFeature|ambiguous)", _COUNTER),
    Convention("featureCounts", "name", "Unassigned_[A-Z]\\w+", _COUNTER),
    Convention(
        "HUMAnN, MetaPhlAn, Kraken, CoverM",
        "name",
        r"(UNMAPPED|UNINTEGRATED|UNGROUPED|UNCLASSIFIED)(\|.*)?|unclassified|unmapped",
        _COUNTER,
    ),
    Convention(
        "NanoString, Xenium, ERCC",
        "name",
        r"(POS|NEG)_[A-H](\(.*\))?|NegControl(Probe|Codeword)_\d+|ERCC-\d{5}",
        "a control probe or spike-in",
    ),
    Convention(
        "MaxQuant, FragPipe",
        "name",
        r"(REV__|REVERSED_|DECOY_|#DECOY#).+|"
        r"(rev|decoy|XXX|Reverse)_((sp|tr)\||[A-Z]+_?\d{4}|[A-Z]\d[A-Z\d]{4}).*",
        _DECOY,
    ),
    Convention(
        "MaxQuant, FragPipe, DIA-NN",
        "name",
        r"(CON__|contam_|CONT_|Contaminant_|Biognosys\|iRT|(sp\|)?Cont_|cRAP[-_]).+",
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
        "SomaScan",
        "words",
        "row ?check|(hyb control )?norm scale.*|anml ?fraction used.*",
        "a quality check",
    ),
    Convention(
        "Biocrates, Olink, SomaScan, Metabolon",
        "words",
        "(plate |sample )?well( (position|id|no|number))?|(plate|vial|rack|sentrix|"
        "array) position|plate (row|col|column)|subarray|(sample )?box (id|no|number)",
        "a place on the plate",
    ),
    Convention(
        "Biocrates, Metabolon, SomaScan",
        "words",
        "sample (description|volume|amount)|(sample|plate) (note|notes)|(injection|"
        "cell extraction|start|extraction) volume|(plate )?production no|org info|"
        "percent dilution|dilution factor|bradford protein|barcode ?2d",
        "a note on the preparation",
    ),
    Convention(
        "Biocrates, MassHunter",
        "text",
        "op|(acq|acquisition) method",
        "a note on the preparation",
    ),
    Convention(
        "mothur, Biocrates, SomaScan",
        "constant",
        "label|num otus|num asvs|(injection|run|cell) number|bar ?code",
        "the same in every sample",
    ),
    Convention(
        "any",
        "text",
        r"(.+ )?(remarks?|comments?|notes?|bemerkung(en)?)( \d+)?|description|(raw |"
        r"data )?file( ?name)?",
        "free text",
    ),
)

PROTEIN_IDS = "(pg )?protein( ids?| groups?)?|accession"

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
    r"((pool|pooled|study|sample) ?)?[dps]? ?qcs?( ?(pool|level|sample|low|mid|high|ltr))?( ?\d+)*|"
    r"quality controls?|((solvent|process|extraction|method|procedural|meoh|water|reagent) )?"
    r"blanks?( (solvent|extraction))?( ?\d+)*|zero sample|"
    r"(control sample|plate control|sample control)( .*)?|ntc( ?\d+)?"
)
#: An identifier may say so among other words, as 20240101_QC_03 does.
CONTROL_IDS = rf"{QUALITY_CONTROLS}|(.* )?(qc|blank)\d*( .*)?"
#: Columns that hold sample types only where they hold such names.
MAYBE_TYPES = f"{SAMPLE_TYPES}|type|class|category|role"
#: These could be a class, so they count only in a column of sample types.
OTHER_CONTROLS = (
    r"(standard|std|cal|calibrator|calibration|pool|pooled|solvent|wash|buffer|ltr|nist|srm)"
    r"( ?l?\d+)?|"
    r"(neg|pos|negative|positive) (ctrl|control)|(conditioning|system suitability|reference)"
)

_ENDING = r"\.(bam|sam|cram|cel|idat|mzml|mzxml|raw|d|wiff|dia|fastq|fq|fcs|cdf|rcc)(\.gz)?$"
#: The folders and the ending of a run's file, as they are written but in lower case.
RUN_FILE = rf"^.*[/\\](?=[^/\\]*{_ENDING})|{_ENDING}"
#: What differs from run to run around a sample's identifier, as it is written.
RUN_MARKS = (
    r"^.*[/\\]",  # folders
    r"^\[\d+\] ",  # Spectronaut
    r" F\d+:| \(F\d+\)$",  # Proteome and Compound Discoverer
    r"_S\d+(_L\d{3})?(?=_R[12]|_001|\.|$)",  # Illumina
    r"_(Slot\d-\d+|S\d-[A-H]\d+|[RGB][A-H]\d+)_\d+_\d+(?=\.|$)",  # Bruker
)

#: Of several blocks of columns, or several columns of a long table, the usual one. Best first.
USUAL_VALUES = (
    "(max ?)?lfq intensity|pg max lfq",  # MaxQuant, FragPipe, DIA-NN
    r"reporter intensity corrected( \d+)?",
    "(.* )?pg quantity",  # Spectronaut, DIA-NN
    "abundances? normali[sz]ed.*|norm area.*",  # Proteome and Compound Discoverer
    "normali[sz]ed abundance",  # Progenesis
    "npx",  # Olink
    "(.* )?avg (signal|beta)",  # Illumina BeadArray
    "log intensities",  # MSstats
    "lbstresn",  # CDISC
    "(.* )?bracken num|expected count",  # Bracken, RSEM
    "((calculated|final|calc) )?(concentration|conc)( .*)?|result|value|measurement|abundance|"
    "expression|level|amount|quantity|aval|(numeric|result|measured) (value|result)",
    "intensity|(raw |read |expected )?counts?|reads|(.* )?(peak )?area|ct|cq|signal|tpm|beta",
)

#: What MassHunter adds to a compound's name, above its columns.
BAND_ENDING = " Results"

#: The headings of a long table's column of analytes. Best first.
ANALYTES = (
    "assay|analyte( name)?",
    "(pg )?protein groups?|lbtest(cd)?",
    "(compound|component|metabolite|lipid|molecule|biochemical|gene|protein|peptide|feature|"
    "biomarker|marker|target|taxon|otu|asv|probe|cytokine|parameter|param|test|variable|"
    "analysis|snp)( (name|id|symbol|code|group))?",
    "name|key|species|genus",
)
#: The headings of a long table's column of samples, beside those that any identifier has.
RUNS = "(r )?file ?name|raw file|(original )?run|replicate name|usubjid|accession( no| number)?"
#: A long table of these leaves out the rows of zeros.
COUNTS = "(raw |read )?counts?|reads"
UNITS = "((result|conc|concentration) )?units?|uom|lbstresu"
#: What tells apart a long table's samples from one subject.
OCCASIONS = "visit.*|time ?point.*|time|day|week|period|session|rep|replicate|tissue|matrix"
#: What tells apart two analytes of one name.
ANALYTE_KEYS = "olink id|panel|(analyte|assay|compound|feature|probe|seq) id"

#: The first cells of rows that describe the features, above or under the samples (Olink).
DESCRIBING_ROWS = (
    "panel|uni ?prot( id)?|olink id|(max |plate )?lod|[lu]loq|missing (data )?freq(uency)?|"
    "normali[sz]ation|assay warning|units?"
)

#: Where the first column names no features, the headings of those that do. Best first.
FEATURE_NAMES = ("precursor id", "biochemical|chemical name", "(probe )?name", "accession")
#: First columns that name no features although their cells differ (Metabolon, Kraken).
NOT_NAMES = "(pathway )?sort ?order|perc"

#: The headings of what readers know features by. Best first.
DISPLAY_NAMES = (
    "((entrez )?gene|hgnc|hugo|mgi) ?symbols?|symbol",
    "(pg |external )?genes?( ?names?)?|feature name",
    "taxonomy|taxon|lineage|consensus lineage",
    "(display|metabolite|compound|chemical|biochemical)( name)?|test name|lbtest|row identity.*",
)

#: Numeric columns that stand beside the samples' and describe the features.
DESCRIPTIONS = (
    "(gene |effective |sequence )?length|start|end|chr|chrom|chromosome|pos|position|strand|"
    "(row |average )?(m z|mz|rt|retention time|id)( min)?|mass|score|q value|entrez.*|"
    "(mz|rt)(min|max|med)|npeaks|pcgroup|fill|s n average|comp id|chem id|ri|pubchem|"
    "c m|gc score|total|(ncbi )?tax(onomy)? ?id|"
    "proteotypic|(precursor )?charge|n (proteotypic )?sequences|"
    "base mean|log2? ?(fc|fold ?change)|(detection |adj )?p ?(val|value|adj)|fdr"
)
