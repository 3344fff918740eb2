"""The retriever, in the real langchain-core."""

import asyncio

from langchain_core.documents import Document
from langchain_core.messages import HumanMessage, convert_to_openai_messages
from langchain_core.tools import create_retriever_tool

import ibid
from ibid.langchain import IbidRetriever


def test_the_retriever_serves_chains_and_tools(store: ibid.Store) -> None:
    store.add(convert_to_openai_messages([HumanMessage("My tomato leaves are yellow.")]), chat_id="garden")
    store.add("Book me the night train to Vienna.", chat_id="travel")
    retriever = IbidRetriever(store=store, k=1)

    (found,) = retriever.invoke("sick vegetable plants")
    assert isinstance(found, Document) and found.metadata["chat_id"] == "garden"
    assert found.id and store.show(found.id)[0].text == found.page_content == "My tomato leaves are yellow."
    assert len(retriever.invoke("tomato train", k=2)) == len(asyncio.run(retriever.ainvoke("tomato train", k=2))) == 2
    assert (retriever | (lambda documents: documents[0].metadata["chat_id"])).invoke("railway") == "travel"
    assert "Vienna" in create_retriever_tool(retriever, "chats", "Searches past chats").invoke({"query": "railway"})
    narrowed = IbidRetriever(store=store, search_kwargs={"chat_id": "travel"})
    assert [one.metadata["chat_id"] for one in narrowed.invoke("tomato train")] == ["travel"]
