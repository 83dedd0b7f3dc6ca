# /// fast-rlm
# version: 1
# question: What are this week's tickets about?
# other: {"billing, delivery, account, other": 0.1}
# ///
# Usage: fast-rlm run weekly_tickets.py tickets.csv -o report

from collections import Counter

TOPICS = {
    "billing": "charges, invoices and refunds, also a refund that is late",
    "delivery": "a parcel that is late, lost or damaged",
    "account": "logging in, passwords and personal details",
    "other": "none of these",
}
INSTRUCTION = "Give the ticket's topic.\n" + "\n".join(f"{k}: {v}" for k, v in TOPICS.items())

tickets = sql("FROM context")
assert tickets, "The table has no rows"
assert "text" in tickets[0], "The table needs a text column"

written = [ticket for ticket in tickets if ticket["text"]]
if len(written) < len(tickets):
    print(f"Left out {len(tickets) - len(written)} of the tickets, which have no text")

topics = await llm_map([ticket["text"] for ticket in written], INSTRUCTION, {"enum": list(TOPICS)})
save_table("tickets.xlsx", [ticket | {"topic": topic} for ticket, topic in zip(written, topics)])

counts = Counter(topics)
FINAL({topic: counts[topic] for topic in TOPICS})
