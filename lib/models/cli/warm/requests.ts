/** Pairs the answers on a stream with the requests that wait for them. */
export class Requests<Answer> {
  readonly #waiting = new Map<string, (answer: Answer) => void>();

  ask(send: (id: string) => void): Promise<Answer> {
    const id = crypto.randomUUID();
    const { promise, resolve } = Promise.withResolvers<Answer>();
    this.#waiting.set(id, resolve);
    send(id);
    return promise;
  }

  answer(id: string, answer: Answer): void {
    this.#waiting.get(id)?.(answer);
    this.#waiting.delete(id);
  }
}
