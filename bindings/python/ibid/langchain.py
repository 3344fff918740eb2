"""A LangChain retriever. It needs the extra: `pip install "ibid-memory[langchain]"`."""

from typing import Any

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from pydantic import Field
except ImportError as error:
    raise ImportError('ibid.langchain needs langchain-core. Run: pip install "ibid-memory[langchain]"') from error

from ._store import Store


class IbidRetriever(BaseRetriever):
    """Gives the `k` best passages of `store`. A document's id is its citation, and its metadata the hit's other fields.

    `search_kwargs`, and the keywords of a single `invoke`, go to `Store.search`.
    """

    store: Store
    k: int = 4
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return self._documents(query, options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await run_in_executor(None, self._documents, query, options)

    def _documents(self, query: str, options: dict[str, Any]) -> list[Document]:
        options = self.search_kwargs | options
        options.setdefault("limit", options.pop("k", self.k))
        options.pop("verbose", None)
        hits = (hit.to_dict() for hit in self.store.search(query, **options))
        return [Document(id=hit["cite"], page_content=hit.pop("text"), metadata=hit) for hit in hits]
