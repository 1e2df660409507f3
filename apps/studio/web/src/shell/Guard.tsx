import { Component, type ReactNode } from "react";
import { Button, Empty, messageOf } from "../controls";

/** Keeps a part that fails to draw from blanking the whole page. */
export class Guard extends Component<{ children: ReactNode }, { failure?: string }> {
  state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { failure: messageOf(error) };
  }

  render() {
    if (this.state.failure === undefined) return this.props.children;
    return (
      <Empty title="This part of the page failed">
        <p>{this.state.failure}</p>
        <Button onClick={() => this.setState({ failure: undefined })}>Draw it again</Button>
      </Empty>
    );
  }
}
