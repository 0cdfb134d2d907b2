/** What earlier passes have read, stage by stage, so that a later one tests only the rows written since. */
export class Marks {
  private readonly marks = new Map<number, string>();
  private readonly withJoinedTexts = new Set<number>();

  /** From when a stage has to be read again. Without a mark, it is read in full. */
  since(stage: number): string | undefined {
    return this.marks.get(stage);
  }

  set(stage: number, mark: string): void {
    this.marks.set(stage, mark);
  }

  /** Notes that a text of this stage has a value inside a longer word, which may turn out to be a copy of a key. */
  noteJoinedText(stage: number): void {
    this.withJoinedTexts.add(stage);
  }

  /** Has the stages with such texts read in full again. False if there are none. */
  reopenJoinedTexts(): boolean {
    for (const stage of this.withJoinedTexts) this.marks.delete(stage);
    return this.withJoinedTexts.size > 0;
  }
}
