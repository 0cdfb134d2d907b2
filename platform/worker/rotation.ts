/** Members that take turns. */
export class Rotation<Member> {
  private readonly members: Member[] = [];
  private cursor = 0;

  get size(): number {
    return this.members.length;
  }

  /** A newcomer's turn comes last. */
  add(member: Member): void {
    this.members.splice(this.cursor, 0, member);
    this.cursor = (this.cursor + 1) % this.members.length;
  }

  remove(member: Member): void {
    const atCursor = this.members[this.cursor] === member;
    const index = atCursor ? this.cursor : this.members.indexOf(member);
    if (index === -1) return;
    this.members.splice(index, 1);
    if (index < this.cursor) this.cursor -= 1;
    if (this.cursor === this.members.length) this.cursor = 0;
  }

  /**
   * Gives the turn to the member with the lowest rank, and among equals to the one whose turn comes first.
   * Rank 0 is the lowest and ends the search; `Infinity` rules a member out.
   */
  turnTo(rank: (member: Member) => number): Member | undefined {
    const { members } = this;
    let best = -1;
    let bestRank = Infinity;
    for (let step = 0; step < members.length && bestRank > 0; step += 1) {
      const index = (this.cursor + step) % members.length;
      const candidate = rank(members[index]!);
      if (candidate < bestRank) {
        best = index;
        bestRank = candidate;
      }
    }
    if (best === -1) return undefined;
    this.cursor = best;
    return members[best];
  }

  /** Ends the current member's turn. */
  moveOn(): void {
    this.cursor = (this.cursor + 1) % this.members.length;
  }

  [Symbol.iterator](): Iterator<Member> {
    return [...this.members].values();
  }
}
