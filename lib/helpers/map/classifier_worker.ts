/**
 * The thread of one classifier, so that training does not freeze the live view.
 * @module
 */

import { connect, parentPort } from "../../os/threads.ts";
import { Classifier } from "./classifier.ts";

let classifier: Classifier;

export const api = {
  start: (labelCount: number): void => void (classifier = new Classifier(labelCount)),
  add: (texts: string[]): void => classifier.add(texts),
  train: (texts: number[], labels: number[]): void => classifier.train(texts, labels),
  predict: (texts: number[]): ReturnType<Classifier["predict"]> => classifier.predict(texts),
};

connect(parentPort(), api);
