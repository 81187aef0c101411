"""The one place where settings become models, scorers and extractors."""

import copy
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from gradual.model import SHIPPED, Gradual
from gradual.scorer import GradualScorer
from icl.engines.base import Engine
from icl.entailment import EntailmentJudge, EntailmentModel
from icl.judges import BinaryJudge, MulticlassJudge
from icl.prompts import Prompts
from icl.type_filter import TypeFiltered
from relatum.cascade import Cascade, Competition, load_calibration
from relatum.files import last_modified
from relatum.schema import Schema
from relatum.settings import Settings
from relatum_core.errors import InputError
from relatum_core.nn.devices import pick_device, pick_dtype
from relatum_core.scorer import Scorer

if TYPE_CHECKING:
    from icl.retrieval.retriever import CorpusSearch
    from relatum.extractor import Extractor

_VECTORS_FOR_EPISODES = 200_000  # episodes draw the same sentences again and again


class Models:
    """Loads each model once, on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.device = pick_device(settings.device)
        self.dtype = pick_dtype(self.device, settings.precision)
        self.prompts = Prompts(settings.templates)

    def document_scorer(self) -> Scorer:
        if self.settings.method == "icl":
            return self._filtered(self._judge(), by_default=False)
        return self._filtered(self._cascade(self.encoder(needs_none=True)), by_default=False)

    def episode_scorer(self, allow_none: bool) -> Scorer:
        if self.settings.method == "icl":
            return self._filtered(self._judge(), by_default=True)
        # The entailment judge tells whether a relation is stated at all. Where one is known to be, it is not needed.
        if self.settings.method == "gradual" or not (allow_none or self.settings.llm):
            return self.encoder(allow_none, _VECTORS_FOR_EPISODES)
        return self._filtered(self._cascade(self.encoder(True, _VECTORS_FOR_EPISODES)), by_default=True)

    def changed(self, **settings: Any) -> "Models":
        """The same language model under other settings."""
        models = copy.copy(self)
        models.settings, models.engine = self.settings.model_copy(update=settings), self.engine
        return models

    def llm_identity(self) -> tuple[object, ...]:
        """What the language model's replies depend on, for naming cached work."""
        llm = self.settings.llm or ""
        served = self.engine.name if "://" in llm else last_modified(llm)  # a URL or a folder may hold another tomorrow
        return llm, served, self.settings.llm_max_new_tokens, self.prompts.digest

    @cached_property
    def engine(self) -> Engine:
        settings = self.settings
        if settings.llm is None:
            raise InputError("this needs a language model; pass --llm with a model's name, a server's URL or `default`")
        if settings.llm.startswith(("http://", "https://")):
            from icl.engines.openai_engine import OpenAIEngine

            key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
            return OpenAIEngine(settings.llm, settings.llm_model, key, settings.llm_timeout)
        if settings.llm_engine == "vllm" or (settings.llm_engine == "auto" and find_spec("vllm")):
            from icl.engines.vllm_engine import VllmEngine

            # The encoder and the matcher share the card.
            defaults = {"gpu_memory_utilization": 0.8} if self.device.type == "cuda" else {}
            return VllmEngine(
                settings.llm, settings.llm_max_length, {"dtype": settings.precision, **defaults, **settings.vllm}
            )
        from icl.engines.transformers_engine import TransformersEngine

        return TransformersEngine(settings.llm, self.device, self.dtype, settings.llm_max_length)

    def encoder(self, needs_none: bool, remembered: int = 4_096) -> Scorer:
        model = Gradual.load(self.settings.model or SHIPPED)
        if needs_none and not model.config.learn_none:
            raise InputError(
                f"{self.settings.model} only ranks relations and cannot say that none holds; "
                "train it with --learn-none, or use it on episodes with --method gradual"
            )
        return GradualScorer(model, self.device, self.dtype, remembered)

    def entailment_judge(self) -> Scorer:
        return EntailmentJudge(EntailmentModel(self.settings.entailment_model, self.device, self.dtype))

    @cached_property
    def corpus_search(self) -> "CorpusSearch":
        from icl.retrieval import matcher
        from icl.retrieval.retriever import CorpusSearch

        if self.settings.index is None:
            raise InputError("this strategy retrieves from a corpus; build one with `relatum index` and pass --index")
        return CorpusSearch(self.settings.index, self.settings.matcher or matcher.SHIPPED, self.device, self.dtype)

    def _cascade(self, encoder: Scorer) -> Scorer:
        calibration = load_calibration()
        if self.settings.method == "gradual":
            return Competition(encoder, calibration.encoder)
        return Cascade(encoder, self._judge(), calibration, trust_judge=self.settings.llm is not None)

    def _judge(self) -> Scorer:
        if self.settings.llm is None:
            if self.settings.prompt != "binary":
                raise InputError(f"the {self.settings.prompt} prompt needs a language model; pass --llm")
            return self.entailment_judge()
        if self.settings.prompt == "multiclass":
            return MulticlassJudge(self.engine, self.prompts)
        return BinaryJudge(self.engine, self.prompts, entities_only=self.settings.prompt == "entities_only")

    def _filtered(self, scorer: Scorer, by_default: bool) -> Scorer:
        wanted = self.settings.type_filter
        if wanted or (wanted is None and by_default and self.settings.llm):
            return TypeFiltered(scorer, self.engine, self.prompts)
        return scorer


def build_extractor(schema: Schema, settings: Settings) -> "Extractor":
    from relatum.annotator import Annotator, SpacyModels  # spaCy, which episodes do without
    from relatum.extractor import Extractor

    return Extractor(
        schema,
        Annotator(schema, SpacyModels(settings.spacy_pipeline)),
        Models(settings).document_scorer(),
        settings.keep_columns,
    )
