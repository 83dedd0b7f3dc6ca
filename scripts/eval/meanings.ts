/**
 * Tasks in which every record has to be judged. No keyword marks a topic, and each message also
 * mentions another topic that went well.
 * @module
 */

import type { Random } from "../../lib/samples/random.ts";
import type { Generator } from "./generate.ts";
import { namesOf } from "./words.ts";

const TOPICS = {
  billing: {
    complaints: [
      "you took the money for the # twice",
      "my statement shows more than the # was listed at",
      "the voucher never came off the # total",
      "I am still being debited monthly for the #",
      "tax was added to the # though we are exempt",
      "the receipt for the # names the wrong company",
    ],
    praise: ["I was charged the right amount", "the invoice was fine", "paying went smoothly"],
  },
  delivery: {
    complaints: [
      "the # has sat at a hub for nine days",
      "the driver left the # at the wrong house",
      "nobody turned up with the # in the slot I booked",
      "three weeks on there is no sign of the #",
      "the # went to my old town",
      "tracking says I signed for the # but I never saw it",
    ],
    praise: ["the parcel came on time", "the courier was quick", "shipping was no trouble"],
  },
  "a faulty product": {
    complaints: [
      "the # died after two days of use",
      "the # smells of burning when it runs",
      "a part snapped off the # on first use",
      "the # will not switch on at all",
      "the # rattles and then cuts out",
      "the buttons on the # do nothing",
    ],
    praise: [
      "my last one never broke",
      "the build quality is lovely",
      "everything I own of yours works",
    ],
  },
  "account access": {
    complaints: [
      "the site rejects my password so I cannot review the #",
      "I am locked out since ordering the #",
      "no reset email comes and I want to reorder the #",
      "the six-digit code fails when I go to look up the #",
      "the app signs me out whenever I open the # page",
      "my profile vanished along with the # on my wishlist",
    ],
    praise: ["logging in was easy", "my password works again", "signing up took seconds"],
  },
};
const PRODUCTS = "kettle blender fan drill heater printer toaster radio lamp mixer scanner iron"
  .split(" ");

interface Message {
  customer: string;
  topic: string;
  text: string;
}

function messagesOf(random: Random, customers: string[]): Message[] {
  const topics = Object.entries(TOPICS);
  return Array.from({ length: 950 }, () => {
    const [topic, { complaints }] = random.pick(topics);
    const praise = random.pick(random.pick(topics.filter(([other]) => other !== topic))[1].praise);
    const complaint = random.pick(complaints).replace("#", random.pick(PRODUCTS));
    const text = random.pick([
      `${praise}, but ${complaint}`,
      `${complaint}, even though ${praise}`,
      `while ${praise}, ${complaint}`,
    ]);
    return {
      customer: random.pick(customers),
      topic,
      text: `${text[0]!.toUpperCase()}${text.slice(1)}.`,
    };
  });
}

function asFile(messages: Message[]): Record<string, string> {
  return { "inbox.txt": messages.map(({ customer, text }) => `${customer}: ${text}\n`).join("") };
}

const TOPIC_LIST = `Each message makes one complaint, about ${Object.keys(TOPICS).join(", or ")}.`;

export const countByMeaning: Generator = (random) => {
  const messages = messagesOf(random, namesOf(random, 500));
  const topic = random.pick(Object.keys(TOPICS));
  return {
    query: `${TOPIC_LIST} How many complain about ${topic}?`,
    answer: messages.filter((message) => message.topic === topic).length,
    tolerance: 0.02,
    output_schema: { type: "integer" },
    files: asFile(messages),
  };
};

export const pairs: Generator = (random) => {
  const customers = namesOf(random, 300);
  const messages = messagesOf(random, customers);
  const topic = random.pick(Object.keys(TOPICS));
  const vocal = customers.filter((name) =>
    messages.filter((message) => message.customer === name && message.topic === topic).length >= 3
  );
  return {
    query:
      `${TOPIC_LIST} List every pair of customers who have each complained about ${topic} at least three times.`,
    answer: vocal.flatMap((first, index) =>
      vocal.slice(index + 1).map((second) => [first, second])
    ),
    output_schema: { type: "array", items: { type: "array", items: { type: "string" } } },
    files: asFile(messages),
  };
};
